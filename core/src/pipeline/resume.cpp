#include "pipeline/resume.hpp"

#include <fmt/chrono.h>

#include <algorithm>

namespace vega {
namespace {

namespace fs = std::filesystem;

struct Difference {
  std::string key;
  Value before;
  Value now;
};

void compare(const Value& before, const Value& now, const std::string& key, std::vector<Difference>& found) {
  const auto has_keys = [](const Value& value) { return value.is_map() || value.is_null(); };
  if (!has_keys(before) || !has_keys(now)) {
    // Through JSON, as `before` came: it has no infinities.
    if (before != parse_json(to_json(now))) found.push_back({key, before, now});
    return;
  }
  const Value both = merge(before.as_map(), now.as_map());
  for (const std::string& name : both.keys()) {
    compare(before[name], now[name], key.empty() ? name : fmt::format("{}.{}", key, name), found);
  }
}

bool raises_budget(const Difference& change, const StepPlan& plan) {
  if (std::ranges::find(plan.budget_keys, change.key) == plan.budget_keys.end()) return false;
  return change.now.is_number() &&
         (change.before.is_null() || change.now.as_double() > change.before.as_double());
}

[[noreturn]] void refuse(const std::string& step, const Difference& change) {
  const auto shown = [](const Value& value) { return value.is_null() ? "not set" : to_json(value); };
  const std::string what = change.key == "data" ? "the data has changed"
                                                : fmt::format("{} was {} and is now {}", change.key,
                                                              shown(change.before), shown(change.now));
  throw InputError(change.now.origin(),
                   "cannot resume the step '{0}', which has begun: {1}. Undo that, or do the step again with "
                   "--restart {0}",
                   step, what);
}

std::string time_as_id() {
  const auto now = std::chrono::system_clock::now();
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  std::tm local{};
  ::localtime_r(&seconds, &local);
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now.time_since_epoch());
  return fmt::format("{:%m%d.%H%M%S}.{:03}", local, milliseconds.count() % 1000);
}

}  // namespace

std::string new_task_id(const Settings::TaskPaths& paths) {
  if (paths.id.empty()) {
    std::string id = time_as_id();
    while (fs::exists(paths.base / id)) id = time_as_id();
    return id;
  }
  const fs::path folder = paths.base / paths.id;
  if (fs::exists(folder) && !fs::is_empty(folder)) {
    throw InputError(fmt::format(
        "the task {} exists; continue it with --resume, or choose another id with -t", folder.string()));
  }
  return paths.id;
}

std::string existing_task_id(const Settings::TaskPaths& paths, const fs::path& config) {
  if (!paths.id.empty() && fs::exists(TaskFolder(paths).journal())) return paths.id;
  std::vector<std::string> known;
  std::pair<double, std::string> latest;
  std::error_code absent;
  for (const fs::path& folder : fs::directory_iterator(paths.base, absent)) {
    const Value header = Journal::header(TaskFolder({.base = paths.base, .id = folder.filename()}).journal());
    if (header.is_null()) continue;
    known.push_back(folder.filename());
    if (header["config"] == Value(config.string()))
      latest = std::max(latest, {header["time"].as_double(), known.back()});
  }
  if (!paths.id.empty()) {
    throw InputError(fmt::format("there is no task '{}' to resume in {}{}", paths.id, paths.base.string(),
                                 suggest(paths.id, known)));
  }
  if (latest.second.empty()) {
    throw InputError(fmt::format("no task in {} was started from {}; name one with -t", paths.base.string(),
                                 config.string()));
  }
  return latest.second;
}

ResumePoint find_resume_point(const std::vector<PlannedStep>& steps, const TaskState& state,
                              const Settings& settings, const std::string& restart) {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const auto& [name, type, plan] = steps[index];
    const auto begun = state.steps.find(name);
    if (name == restart || begun == state.steps.end() || begun->second.status == StepStatus::unstarted) {
      return {index, true};
    }
    const StepState& step = begun->second;
    std::vector<Difference> changes;
    compare(step.identity, plan.identity, "", changes);
    const auto fatal =
        std::ranges::find_if_not(changes, [&](const auto& change) { return raises_budget(change, plan); });
    if (step.status == StepStatus::failed) {
      const bool has_results = std::ranges::any_of(step.trials, [&](const auto& entry) {
        return step.searches ? entry.second.has_result() : !entry.second.epochs.empty();
      });
      return {index, fatal != changes.end() || !has_results};
    }
    if (fatal != changes.end()) refuse(name, *fatal);
    const bool more_time = step.cut_by && (!settings.time_limit || settings.time_limit > step.cut_by);
    if (step.status != StepStatus::finished || !changes.empty() || more_time) return {index, false};
  }
  return {steps.size(), false};
}

void set_aside(const std::string& step, const TaskFolder& task, Journal& journal) {
  const auto begun = journal.state().steps.find(step);
  if (begun != journal.state().steps.end() && begun->second.status != StepStatus::unstarted) {
    journal.append(Value::Map{{"event", "step_reset"}, {"step", step}});
    journal.sync();
  }
  // The files are looked for even if the journal had no need to change, in case a run ended between the two.
  const fs::path kept = task.root() / "replaced" / fmt::format("{}.{}", step, time_as_id());
  for (const auto& [from, name] :
       {std::pair(task.output() / step, "output"), {task.trial(step, 0).parent_path(), "workers"}}) {
    if (!fs::exists(from)) continue;
    fs::create_directories(kept);
    fs::rename(from, kept / name);
  }
  if (!fs::exists(kept)) return;
  // The bundle would otherwise outlive a run that now fails.
  for (const char* name : {"model", "model.tar.gz"}) {
    if (fs::exists(task.output() / name)) fs::rename(task.output() / name, kept / name);
  }
  log::info("{}: starting afresh; the earlier results are in {}", step, kept.string());
}

}  // namespace vega
