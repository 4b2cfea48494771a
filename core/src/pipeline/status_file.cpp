#include "pipeline/status_file.hpp"

#include <algorithm>

#include "vega/files.hpp"
#include "vega/summary.hpp"

namespace vega {
namespace {

Value local_time(double seconds) { return seconds == 0 ? Value() : describe_time(seconds); }

Value message(const std::string& text) { return text.empty() ? Value() : text; }

Value describe_trial(const std::string& name, const StepState& step, const TrialRecord& trial, bool stopped) {
  const Metrics performance = step.performance(trial);
  Value objectives = Value::Map{};
  Value::List rewards;
  Value::List original_rewards;
  for (const auto& [key, maximize] : step.objectives) {
    objectives.set(key, maximize ? "MAX" : "MIN");
    if (!performance.contains(key)) continue;
    original_rewards.emplace_back(performance.at(key));
    rewards.emplace_back(maximize ? performance.at(key) : -performance.at(key));
  }
  Value hps = Value::Map{};
  for (const auto& [key, value] : trial.sample.as_map()) hps.set_path(key, value);

  std::string status = trial.status == TrialStatus::running && !stopped ? "running" : "stopped";
  if (trial.status == TrialStatus::paused) status = "finished";
  if (trial.status == TrialStatus::failed) status = "error";
  Value entry =
      Value::Map{{"step_name", name},
                 {"worker_id", trial.id},
                 {"status", status},
                 {"message", message(trial.cause)},
                 {"hps", hps},
                 {"performance", to_value(performance)},
                 {"objective_keys", Value::list_of(objectives.keys())},
                 {"objectives", objectives},
                 {"rewards", rewards.size() == 1 ? rewards[0] : rewards},
                 {"original_rewards", rewards.size() == 1 ? original_rewards[0] : original_rewards},
                 {"current_epoch", trial.epoch},
                 {"num_epochs", trial.granted},
                 {"start_time", local_time(trial.start_time)},
                 {"end_time", local_time(trial.status == TrialStatus::running ? 0 : trial.end_time)},
                 {"runtime", trial.seconds / 3600}};
  if (const auto model = std::ranges::find(step.models, trial.id, &Handover::id);
      model != step.models.end()) {
    entry.set("desc", model->description).set("weights_file", message(model->weights));
  }
  return entry;
}

Value describe_step(const PlannedStep& planned, const StepState& step, bool stopped) {
  std::string status = stopped ? "stopped" : "running";
  if (step.status == StepStatus::finished) status = "finished";
  if (step.status == StepStatus::failed) status = "error";
  Value::List best;
  for (const Handover& model : step.models) best.emplace_back(model.id);
  const bool live = step.status == StepStatus::running;
  const std::int64_t epochs = step.epochs_trained();
  const std::int64_t trials = std::ssize(step.trials);
  return Value::Map{{"step_name", planned.name},
                    {"status", status},
                    {"start_time", local_time(step.start_time)},
                    {"end_time", local_time(live ? 0 : step.end_time)},
                    {"message", message(step.error)},
                    {"num_models", live ? planned.plan.trials.value_or(trials) : trials},
                    {"num_epochs", live ? planned.plan.epochs.value_or(epochs) : epochs},
                    {"best_models", best}};
}

}  // namespace

void StatusFile::refresh(const TaskState& state) {
  if (stale_ && Clock::now() >= due_) write(state);
}

void StatusFile::write(const TaskState& state, bool stopped) {
  const Clock::time_point start = Clock::now();
  Value::List summaries;
  // A line for each trial, since one tree of them all would take ten times the memory.
  std::string trials;
  for (const PlannedStep& planned : steps_) {
    const auto found = state.steps.find(planned.name);
    if (found == state.steps.end() || found->second.status == StepStatus::unstarted) {
      summaries.emplace_back(Value::Map{{"step_name", planned.name}, {"status", "unstarted"}});
      continue;
    }
    const StepState& step = found->second;
    summaries.push_back(describe_step(planned, step, stopped));
    trials += fmt::format(",\n{}: [", to_json(planned.name));
    const char* separator = "\n";
    for (const auto& [id, trial] : step.trials)
      (trials += std::exchange(separator, ",\n")) +=
          to_json(describe_trial(planned.name, step, trial, stopped));
    trials += ']';
  }
  const std::string head = fmt::format(R"({{"_steps_": {})", to_json(summaries, 1));
  trials += "}\n";
  write_file(task_.output() / "reports.json",
             {std::as_bytes(std::span(head)), std::as_bytes(std::span(trials))});
  stale_ = false;
  due_ = seconds_after(Clock::now(), std::max(0.8, 50 * seconds_between(start, Clock::now())));
}

}  // namespace vega
