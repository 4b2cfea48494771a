#include "pipeline/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace vega {
namespace {

using Row = std::vector<std::string>;

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string lay_out(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

Row describe_step(const std::string& name, const StepState& step) {
  if (step.status == StepStatus::unstarted) return {name, "not started"};
  if (step.status == StepStatus::running) return {name, "stopped"};
  std::string status = step.cut_by ? "cut short" : "finished";
  if (step.status == StepStatus::failed) status = "failed";
  Row row = {name, status, fmt::format("{:.1f} s", step.end_time - step.start_time)};
  const auto best = step.models.empty() ? step.trials.end() : step.trials.find(step.models.front().id);
  if (best == step.trials.end()) return row;

  const Metrics performance = step.performance(best->second);
  const auto shown = [&](const std::string& key, double scale, int digits) {
    return performance.contains(key) ? fmt::format("{:.{}f}", performance.at(key) * scale, digits) : "-";
  };
  const auto scored = std::ranges::find_if(step.objectives, [&](const Objective& objective) {
    return performance.contains("val_" + objective.name) || performance.contains("test_" + objective.name);
  });
  const std::string metric = scored == step.objectives.end() ? "-" : scored->name;
  row.insert(row.end(), {metric, shown("val_" + metric, 1, 4), shown("test_" + metric, 1, 4),
                         shown("params", 1e3, 0), shown("flops", 1e9, 0)});
  return row;
}

}  // namespace

std::string describe_plan(const std::vector<PlannedStep>& steps, const Settings& settings) {
  std::string text = fmt::format("{} on {}{}; {} for a search", counted(steps.size(), "step"),
                                 settings.gpus > 0 ? counted(settings.gpus, "GPU") + " and " : "",
                                 counted(settings.cores, "core"), counted(settings.workers, "worker"));
  if (settings.time_limit) text += fmt::format("; time limit {} s", *settings.time_limit);
  for (const auto& [name, type, plan] : steps) {
    text += fmt::format("\n  {} ({}): {}{}, {}", name, type, plan.searches && plan.trials ? "at most " : "",
                        plan.trials ? counted(*plan.trials, "trial") : "any number of trials",
                        plan.epochs ? counted(*plan.epochs, "epoch") : "any number of epochs");
    for (const std::string& detail : plan.details) text += "\n    " + detail;
  }
  return text;
}

std::string describe_outcome(const std::vector<PlannedStep>& steps, const TaskState& state) {
  std::vector<Row> rows = {
      {"step", "status", "time", "metric", "validation", "test", "parameters", "multiply-accumulates"}};
  const StepState unstarted;
  for (const PlannedStep& step : steps) {
    const auto found = state.steps.find(step.name);
    rows.push_back(describe_step(step.name, found == state.steps.end() ? unstarted : found->second));
  }
  return lay_out(rows);
}

}  // namespace vega
