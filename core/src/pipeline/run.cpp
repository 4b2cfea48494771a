#include "vega/run.hpp"

#include "vega/summary.hpp"

namespace vega {
namespace {

/// The task counts as running for as long as its pipeline lives.
std::filesystem::path run_to_end(PipelineOptions options) {
  Pipeline pipeline(std::move(options));
  pipeline.run();
  return pipeline.task().root();
}

}  // namespace

RunResult run(const std::filesystem::path& config, const std::vector<std::string>& assignments) {
  PipelineOptions options{.config = {.files = {config}}};
  for (const std::string& assignment : assignments)
    options.config.assignments.push_back(Override::parse(assignment));
  return run(std::move(options));
}

RunResult run(PipelineOptions options) {
  RunResult result{.task = run_to_end(std::move(options))};
  result.summary = summarize(TaskView::load(result.task));
  if (result.summary.contains("model")) result.model = result.summary["model"].as_string();
  return result;
}

}  // namespace vega
