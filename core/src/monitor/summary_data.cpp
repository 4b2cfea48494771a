#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>

#include "task/journal_reading.hpp"
#include "vega/summary.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

constexpr int kSummaryFormat = 1;
constexpr const char* kScores[] = {"validation", "test"};
constexpr const char* kCosts[] = {"parameters", "multiply_accumulates", "bytes", "latency_ms"};

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

const TrialRecord* best_trial(const StepState& step) {
  if (step.status == StepStatus::finished) {
    const auto found = step.models.empty() ? step.trials.end() : step.trials.find(step.models.front().id);
    return found == step.trials.end() ? nullptr : &found->second;
  }
  const TrialRecord* best = nullptr;
  std::vector<double> most;
  for (const auto& [id, trial] : step.trials) {
    if (!trial.has_result()) continue;
    std::vector<double> rewards = step.rewards(trial);
    if (best != nullptr && rewards <= most) continue;
    best = &trial;
    most = std::move(rewards);
  }
  return best;
}

Value describe_trial(const StepState& step, const TrialRecord& trial) {
  const Metrics known = step.performance(trial);
  Value model = Value::Map{{"trial", trial.id}, {"hyperparameters", trial.sample}};
  const auto scored = std::ranges::find_if(step.objectives, [&](const Objective& objective) {
    return known.contains("val_" + objective.name) || known.contains("test_" + objective.name);
  });
  const auto take = [&](const char* key, const std::string& name) {
    if (known.contains(name)) model.set(key, known.at(name));
  };
  if (scored != step.objectives.end()) {
    model.set("metric", scored->name).set("maximize", scored->maximize);
    take("validation", "val_" + scored->name);
    take("test", "test_" + scored->name);
  } else if (const auto tested = std::ranges::find_if(known,
                                                      [](const auto& score) {
                                                        return score.first.starts_with("test_") &&
                                                               score.first != "test_latency";
                                                      });
             tested != known.end()) {
    model.set("metric", tested->first.substr(std::string_view("test_").size())).set("test", tested->second);
  }
  if (trial.costs.contains("params")) model.set("parameters", std::llround(trial.costs.at("params") * 1e3));
  if (trial.costs.contains("flops"))
    model.set("multiply_accumulates", std::llround(trial.costs.at("flops") * 1e9));
  return model;
}

Value best_model(const StepState& step, const StepActivity& activity) {
  const TrialRecord* trial = best_trial(step);
  Value model = trial == nullptr ? Value() : describe_trial(step, *trial);
  for (const auto& [key, cost] : activity.measured["model"].as_map()) model.set(key, cost);
  return model;
}

std::string status_of(const StepState& step, const TaskView& task) {
  if (step.status == StepStatus::unstarted) return "not started";
  if (step.status == StepStatus::failed) return "failed";
  if (step.status == StepStatus::finished) return step.cut_by ? "cut short" : "finished";
  return task.status();
}

/// Sets `progress` and `seconds_left`, by the step's plan or the run's time limit, whichever ends it first.
void estimate(Value& step, const StepActivity& activity, const RunRecord& run, double settled_trials) {
  const double seconds = step["seconds"].as_double();
  const bool by_epochs = step["planned_epochs"].is_number();
  const Value planned = step[by_epochs ? "planned_epochs" : "planned_trials"];
  const double done = by_epochs ? step["epochs"].as_double() : settled_trials;
  std::optional<double> left;
  if (planned.is_number() && done > 0) {
    // The time counts down between results, but never past the next one.
    const double each = activity.seconds / done;
    left = std::max(0.0, (each * (planned.as_double() - done)) - std::min(each, seconds - activity.seconds));
  }
  if (const Value& limit = run.start["time_limit"]; limit.is_number()) {
    const double remaining = std::max(0.0, run.start["time"].as_double() + limit.as_double() - now());
    left = std::min(left.value_or(remaining), remaining);
  }
  if (left && seconds + *left > 0)
    step.set("progress", seconds / (seconds + *left)).set("seconds_left", *left);
}

Value summarize_step(const Value& planned, const TaskView& task) {
  const StepState& state = task.step(planned["name"].as_string());
  const StepActivity& activity = task.activity(planned["name"].as_string());
  const bool running = task.live && activity.last_time > 0;
  std::int64_t granted = 0;
  std::map<std::string, int> counts;
  for (const auto& [id, trial] : state.trials) {
    granted += trial.granted;
    ++counts[trial.status == TrialStatus::running && !running ? "interrupted" : trial.status_name()];
  }
  Value step =
      Value::Map{{"name", planned["name"]},
                 {"type", planned["type"]},
                 {"status", status_of(state, task)},
                 {"seconds", activity.seconds + (running ? std::max(0.0, now() - activity.last_time) : 0)},
                 {"searches", state.searches},
                 {"trials", state.trials.size()},
                 {"planned_trials", planned["trials"]},
                 {"trials_by_status", Value::Map(counts.begin(), counts.end())},
                 {"epochs", state.epochs_trained()},
                 {"planned_epochs", state.searches || granted == 0 ? planned["epochs"] : Value(granted)},
                 {"best", best_model(state, activity)}};
  if (!state.error.empty()) step.set("error", state.error);
  if (!running) return step;
  Value::List held;
  for (const auto& [id, turn] : activity.at_work) {
    const TrialRecord& trial = state.trials.at(id);
    held.emplace_back(Value::Map{{"trial", id}, {"epoch", trial.epoch}, {"until", trial.granted}});
  }
  step.set("running", std::move(held));
  estimate(step, activity, task.runs.back(),
           std::ssize(state.trials) - counts["running"] - counts["rejected"]);
  return step;
}

/// Differences of scores, and ratios of costs.
Value compare(const Value& model, const Value& baseline) {
  Value against = Value::Map{};
  for (const char* key : kScores) {
    if (model["metric"] == baseline["metric"] && model.contains(key) && baseline.contains(key))
      against.set(key, model[key].as_double() - baseline[key].as_double());
  }
  for (const char* key : kCosts) {
    if (model.contains(key) && baseline.contains(key) && baseline[key].as_double() > 0)
      against.set(key, model[key].as_double() / baseline[key].as_double());
  }
  return against;
}

/// The last line of a file, if it is short and whole.
std::string last_line(const fs::path& file) {
  constexpr std::uintmax_t kLongest = 1U << 14U;
  std::ifstream in(file);
  in.seekg(static_cast<std::streamoff>(std::max(fs::file_size(file), kLongest) - kLongest));
  std::string last;
  for (std::string line; std::getline(in, line);) last = in.eof() ? "" : line;
  return last;
}

Value locate(const Value& headline, const fs::path& root) {
  return merge(Value::Map{{"task", root.filename().string()}, {"folder", root.string()}}, headline);
}

}  // namespace

Value summarize(const TaskView& task) {
  double seconds = 0;
  for (const RunRecord& run : task.runs) {
    const bool lasts = task.live && &run == &task.runs.back() && run.end.is_null();
    seconds += (lasts ? std::max(now(), run.last_time) : run.last_time) - run.start["time"].as_double();
  }
  Value summary = locate(Value::Map{{"format", kSummaryFormat},
                                    {"status", task.status()},
                                    {"config", task.header["config"]},
                                    {"started", task.header["time"]},
                                    {"seconds", seconds}},
                         task.root);
  if (!task.runs.empty()) {
    const RunRecord& run = task.runs.back();
    summary.set("updated", run.last_time).set("host", run.start["host"]).set("pid", run.start["pid"]);
    if (!task.live && run.end.contains("error")) summary.set("error", run.end["error"]);
  }
  if (const fs::path bundle = task.output() / "model"; fs::exists(bundle))
    summary.set("model", bundle.string());

  Value baseline;
  Value::List steps;
  for (const Value& planned : task.plan()) {
    Value& step = steps.emplace_back(summarize_step(planned, task));
    if (baseline.is_null()) baseline = task.activity(planned["name"].as_string()).measured["original"];
    if (step["best"].is_null()) continue;
    if (baseline.is_null()) {
      baseline = Value(step["best"]).set("step", step["name"]);
    } else {
      step.set("against_baseline", compare(step["best"], baseline));
    }
  }
  return summary.set("baseline", std::move(baseline)).set("steps", std::move(steps));
}

const Value& running_step(const Value& summary) {
  static const Value none;
  for (const Value& step : summary["steps"].as_list()) {
    if (step.contains("running")) return step;
  }
  return none;
}

Value headline_of(const Value& summary) {
  Value headline = Value::Map{};
  for (const char* key : {"status", "started", "seconds"}) headline.set(key, summary[key]);
  Value score;
  for (const Value& step : summary["steps"].as_list()) {
    if (step["status"] == Value("not started")) break;
    headline.set("last_step", step["name"]);
    if (step["best"].contains("metric")) score = step["best"];
  }
  if (const Value& step = running_step(summary); step.contains("progress"))
    headline.set("progress", step["progress"]);
  for (const char* key : {"metric", "validation", "test"}) {
    if (score.contains(key)) headline.set(key, score[key]);
  }
  return headline;
}

Value read_headline(const fs::path& root) {
  const Value last = is_locked(root) ? Value() : parse_journal_line(last_line(journal_in(root)));
  return locate(last.contains("headline") ? last["headline"] : headline_of(summarize(TaskView::load(root))),
                root);
}

}  // namespace vega
