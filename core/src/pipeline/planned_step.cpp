#include "pipeline/planned_step.hpp"

namespace vega {
namespace {

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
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

}  // namespace vega
