#include "vega/task_state.hpp"

#include <algorithm>
#include <array>

namespace vega {
namespace {

/// In the order of `TrialStatus`.
constexpr std::array<std::string_view, 5> kStatusNames = {"running", "stopped", "failed", "cancelled",
                                                          "rejected"};

int integer(const Value& value) { return value.is_null() ? 0 : static_cast<int>(value.as_int()); }
std::string text(const Value& value) { return value.is_null() ? "" : value.as_string(); }

/// Later objectives break ties, which matters where the first is a cost.
bool improves(const StepState& step, const TrialRecord& trial, const EpochRecord& latest) {
  const std::vector<double> best = step.rewards(trial);
  return best.empty() || step.rewards(trial, latest) > best;
}

void grant(StepState& step, TrialRecord& trial, TrialChange::Kind kind, const Value& event) {
  trial.status = TrialStatus::running;
  trial.cause.clear();
  trial.granted = integer(event["epochs"]);
  if (event.contains("horizon")) trial.horizon = integer(event["horizon"]);
  step.history.push_back({kind, trial.id, trial.granted, text(event["round"]), integer(event["round_size"])});
}

void start_trial(StepState& step, const Value& event) {
  const TrialId id = event["trial"].as_int();
  TrialRecord& trial = step.trials[id] = {.id = id,
                                          .sample = event["sample"],
                                          .source = text(event["source"]),
                                          .start_time = event["time"].as_double(),
                                          .costs = to_metrics(event["costs"])};
  if (event.contains("parent")) {
    trial.parent = event["parent"].as_int();
    trial.epoch = trial.inherited = step.trials.at(*trial.parent).epoch;
  }
  grant(step, trial, TrialChange::Kind::started, event);
}

void add_epoch(StepState& step, TrialRecord& trial, const Value& event) {
  trial.epoch = integer(event["epoch"]);
  trial.seconds += event["seconds"].as_double();
  trial.epochs.push_back({trial.epoch, event["seconds"].as_double(), to_metrics(event["metrics"]),
                          text(event["checkpoint"]), text(event["checksum"])});
  const std::size_t position = trial.epochs.size() - 1;
  // Epoch 0 is the model untrained, which stands only until there is another.
  if (trial.epochs[trial.best].epoch == 0 || improves(step, trial, trial.epochs.back()))
    trial.best = position;
  step.history.push_back({TrialChange::Kind::epoch, trial.id, static_cast<int>(position)});
  // What was measured of its earlier weights holds no longer.
  std::erase_if(trial.scores, [](const auto& score) { return score.first.starts_with("test_"); });
}

void apply_to_trial(StepState& step, const std::string& kind, const Value& event) {
  TrialRecord& trial = step.trials.at(event["trial"].as_int());
  trial.end_time = event["time"].as_double();
  if (kind == "promote") {
    grant(step, trial, TrialChange::Kind::promoted, event);
  } else if (kind == "epoch") {
    add_epoch(step, trial, event);
  } else if (kind == "pause") {
    trial.status = TrialStatus::paused;
    step.history.push_back({TrialChange::Kind::paused, trial.id});
  } else if (kind == "drop") {
    const auto* status = std::ranges::find(kStatusNames, event["status"].as_string());
    if (status == kStatusNames.end()) throw InputError(fmt::format("unknown status {}", event["status"]));
    trial.status = static_cast<TrialStatus>(status - kStatusNames.begin());
    trial.cause = text(event["cause"]);
    step.history.push_back({TrialChange::Kind::dropped, trial.id});
  } else if (kind == "checkpoint") {
    const auto remade = std::ranges::find(trial.epochs, integer(event["epoch"]), &EpochRecord::epoch);
    if (remade != trial.epochs.end()) remade->checksum = text(event["checksum"]);
  } else if (kind == "scores") {
    for (const auto& [name, score] : to_metrics(event["scores"])) trial.scores[name] = score;
  }
}

void start_step(StepState& step, const Value& event) {
  if (step.status == StepStatus::unstarted) step.start_time = event["time"].as_double();
  step.status = StepStatus::running;
  step.identity = event["identity"];
  step.searches = event["searches"].as_bool();
  step.error.clear();
  step.objectives.clear();
  for (const auto& [name, direction] : event["objectives"].as_map()) {
    step.objectives.push_back({name, direction.as_string() == "MAX"});
  }
}

void end_step(StepState& step, const Value& event) {
  step.end_time = event["time"].as_double();
  step.error = text(event["error"]);
  step.status = event.contains("error") ? StepStatus::failed : StepStatus::finished;
  step.cut_by = event.contains("cut_by") ? std::optional(event["cut_by"].as_double()) : std::nullopt;
  step.models.clear();
  for (const Value& model : event["models"].as_list()) {
    step.models.push_back({model["id"].as_int(), model["description"], model["hyperparameters"],
                           text(model["weights"]), text(model["origin_step"])});
  }
}

}  // namespace

Value to_value(const Metrics& metrics) { return Value::Map(metrics.begin(), metrics.end()); }

Metrics to_metrics(const Value& value) {
  Metrics metrics;
  for (const auto& [name, number] : value.as_map()) {
    if (!number.is_null()) metrics[name] = number.as_double();
  }
  return metrics;
}

std::string TrialRecord::status_name() const {
  if (status == TrialStatus::paused && epoch >= horizon) return "finished";
  return std::string(kStatusNames.at(static_cast<std::size_t>(status)));
}

std::optional<double> TrialRecord::value(const std::string& name, const EpochRecord& at) const {
  for (const Metrics* known : {&at.metrics, &costs}) {
    if (const auto found = known->find(name); found != known->end()) return found->second;
  }
  return std::nullopt;
}

std::vector<double> StepState::rewards(const TrialRecord& trial, const EpochRecord& epoch) const {
  std::vector<double> all;
  for (const auto& [name, maximize] : objectives) {
    const std::optional<double> value = trial.value(name, epoch);
    if (!value || epoch.metrics.empty()) return {};
    all.push_back(maximize ? *value : -*value);
  }
  return all;
}

std::int64_t StepState::epochs_trained() const {
  std::int64_t epochs = 0;
  for (const auto& [id, trial] : trials) epochs += trial.epoch - trial.inherited;
  return epochs;
}

std::vector<std::string> StepState::sample_keys() const {
  std::vector<std::string> keys;
  for (const auto& [id, trial] : trials) {
    for (const auto& [key, value] : trial.sample.as_map()) {
      if (std::ranges::find(keys, key) == keys.end()) keys.push_back(key);
    }
  }
  return keys;
}

Metrics StepState::performance(const TrialRecord& trial) const {
  Metrics all = trial.costs;
  if (!trial.epochs.empty()) {
    const EpochRecord& best = trial.epochs[trial.best];
    all["best_epoch"] = best.epoch;
    for (const auto& [name, score] : best.metrics) all[name] = all["val_" + name] = score;
  }
  for (const auto& [name, score] : trial.scores) {
    all[name] = score;
    if (!name.starts_with("test_")) continue;
    const std::string bare = name.substr(std::string_view("test_").size());
    if (!searches || (bare == "latency" && !all.contains(bare))) all[bare] = score;
  }
  return all;
}

std::vector<const TrialRecord*> ranked(const StepState& step) {
  using Scored = std::pair<std::vector<double>, const TrialRecord*>;
  std::vector<Scored> scored;
  for (const auto& [id, trial] : step.trials) {
    if (!trial.has_result()) continue;
    std::vector<double> rewards = step.rewards(trial);
    if (!step.searches || !rewards.empty()) scored.emplace_back(std::move(rewards), &trial);
  }
  std::ranges::stable_sort(scored, std::greater(), &Scored::first);
  std::vector<const TrialRecord*> trials(scored.size());
  std::ranges::transform(scored, trials.begin(), &Scored::second);
  return trials;
}

void TaskState::apply(const Value& event) {
  if (!event.contains("step")) return;
  const std::string& kind = event["event"].as_string();
  StepState& step = steps[event["step"].as_string()];
  if (kind == "step") {
    start_step(step, event);
  } else if (kind == "step_end") {
    end_step(step, event);
  } else if (kind == "step_reset") {
    step = {};
  } else if (kind == "trial") {
    start_trial(step, event);
  } else if (event.contains("trial")) {
    apply_to_trial(step, kind, event);
  }
}

}  // namespace vega
