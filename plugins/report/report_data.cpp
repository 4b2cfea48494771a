#include "plugins/report/report_data.hpp"

#include <algorithm>
#include <cmath>

#include "plugins/report/importance.hpp"
#include "vega/summary.hpp"
#include "vega/version.hpp"

namespace vega::report {
namespace {

/// More lines than this hide each other, and slow the browser down.
constexpr std::size_t kMostCurves = 200;
constexpr std::size_t kFewestForImportance = 8;

/// Turns times into the seconds that the task had run by then, so without the gaps between its runs.
class Stopwatch {
 public:
  explicit Stopwatch(const std::vector<RunRecord>& runs) : runs_(runs) {}

  double operator()(double time) const {
    double seconds = 0;
    for (const RunRecord& run : runs_)
      seconds += std::max(0.0, std::min(time, run.last_time) - run.start["time"].as_double());
    return std::round(seconds * 1000) / 1000;
  }

 private:
  const std::vector<RunRecord>& runs_;
};

class StepData {
 public:
  StepData(const TaskView& task, const std::string& name)
      : step_(task.step(name)),
        activity_(task.activity(name)),
        stopwatch_(task.runs),
        live_(task.live),
        keys_(step_.sample_keys()),
        ranked_(ranked(step_)) {}

  [[nodiscard]] Value to_value() const {
    Value::List objectives;
    for (const auto& [name, maximize] : step_.objectives)
      objectives.emplace_back(Value::Map{{"name", name}, {"maximize", maximize}});
    Value data = Value::Map{{"objectives", objectives}, {"keys", Value::list_of(keys_)}};
    data.set("records", records())
        .set("curves", curves())
        .set("turns", turns())
        .set("importance", importances());
    data.set("improvements", improvements());
    data.set("layers", activity_.measured["layers"]).set("diagnosis", activity_.diagnosis);
    return data;
  }

 private:
  [[nodiscard]] Value record(const TrialRecord& trial) const {
    Value::List values;
    for (const std::string& key : keys_) values.push_back(trial.sample[key]);
    const bool interrupted = trial.status == TrialStatus::running && !live_;
    Value record = Value::Map{{"id", trial.id},
                              {"status", interrupted ? "interrupted" : trial.status_name()},
                              {"epochs", trial.epoch},
                              {"seconds", std::round(trial.seconds * 1000) / 1000}};
    record.set("values", std::move(values));
    if (!trial.cause.empty()) record.set("cause", trial.cause);
    if (trial.costs.contains("flops")) record.set("macs", std::llround(trial.costs.at("flops") * 1e9));
    if (!trial.has_result()) return record;
    const EpochRecord& best = trial.epochs[trial.best];
    if (step_.rewards(trial, best).empty()) return record;
    Value::List scores;
    for (const Objective& objective : step_.objectives)
      scores.emplace_back(*trial.value(objective.name, best));
    const auto& times = activity_.epoch_times.at(trial.id);
    record.set("scores", std::move(scores)).set("time", stopwatch_(times.at(trial.best)));
    return record;
  }

  [[nodiscard]] Value records() const {
    Value::List records;
    for (const auto& [id, trial] : step_.trials) records.push_back(record(trial));
    return records;
  }

  [[nodiscard]] Value curve(const TrialRecord& trial) const {
    Value::List scores;
    for (const EpochRecord& epoch : trial.epochs) {
      if (step_.objectives.empty() || epoch.metrics.empty()) continue;
      if (const auto score = trial.value(step_.objectives.front().name, epoch))
        scores.emplace_back(Value::List{epoch.epoch, *score});
    }
    Value::List losses;
    if (const auto found = activity_.losses.find(trial.id);
        found != activity_.losses.end() && !step_.searches) {
      for (const auto& [epoch, loss] : found->second) losses.emplace_back(Value::List{epoch, loss});
    }
    return Value::Map{{"id", trial.id}, {"epochs", trial.epoch}, {"scores", scores}, {"losses", losses}};
  }

  /// Of a search: the best, and others from all down the ranking.
  [[nodiscard]] Value curves() const {
    Value::List curves;
    if (!step_.searches) {
      for (const auto& [id, trial] : step_.trials) curves.push_back(curve(trial));
      return curves;
    }
    const std::size_t count = std::min(ranked_.size(), kMostCurves);
    for (std::size_t i = 0; i < count; ++i) curves.push_back(curve(*ranked_[i * ranked_.size() / count]));
    return curves;
  }

  /// The time, score and trial of each epoch that did better than all before it.
  [[nodiscard]] Value improvements() const {
    Value::List improvements;
    std::vector<double> best;
    for (const TrialChange& change : step_.history) {
      const TrialRecord& trial = step_.trials.at(change.trial);
      if (change.kind != TrialChange::Kind::epoch || !trial.has_result()) continue;
      const std::vector<double> rewards = step_.rewards(trial, trial.epochs.at(change.number));
      if (rewards <= best) continue;
      best = rewards;
      improvements.emplace_back(Value::List{stopwatch_(activity_.epoch_times.at(trial.id).at(change.number)),
                                            step_.objectives.front().maximize ? best.front() : -best.front(),
                                            trial.id});
    }
    return improvements;
  }

  [[nodiscard]] Value turns() const {
    std::vector<TurnRecord> turns = activity_.turns;
    for (const auto& [trial, turn] : activity_.at_work) turns[turn].end_time = activity_.last_time;
    Value::List listed;
    for (const TurnRecord& turn : turns) {
      listed.emplace_back(Value::List{stopwatch_(turn.start_time), stopwatch_(turn.end_time),
                                      Value::list_of(turn.trials), turn.host});
    }
    return listed;
  }

  [[nodiscard]] Value importances() const {
    if (!step_.searches || ranked_.size() < kFewestForImportance) return {};
    std::vector<double> scores;
    scores.reserve(ranked_.size());
    for (const TrialRecord* trial : ranked_) scores.push_back(step_.rewards(*trial).front());
    Value::List shares;
    for (const std::string& key : keys_) {
      Value::List values;
      for (const TrialRecord* trial : ranked_) values.push_back(trial->sample[key]);
      shares.emplace_back(importance(values, scores));
    }
    return shares;
  }

  const StepState& step_;
  const StepActivity& activity_;
  Stopwatch stopwatch_;
  bool live_;
  std::vector<std::string> keys_;
  std::vector<const TrialRecord*> ranked_;
};

}  // namespace

Value report_data(const TaskView& task) {
  Value::List details;
  for (const Value& planned : task.plan())
    details.push_back(StepData(task, planned["name"].as_string()).to_value());
  Value data = summarize(task);
  data.set("vega", VEGA_VERSION).set("runs", task.runs.size()).set("details", std::move(details));
  return data;
}

}  // namespace vega::report
