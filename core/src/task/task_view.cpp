#include "vega/task_view.hpp"

#include "task/journal_lock.hpp"
#include "task/journal_reading.hpp"
#include "vega/task_folder.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

void begin_turn(StepActivity& activity, const Value& event, double time) {
  TurnRecord turn{.start_time = time, .end_time = time};
  if (event.contains("host")) turn.host = event["host"].as_string();
  for (const Value& trial : event["trials"].as_list())
    activity.at_work[turn.trials.emplace_back(trial.as_int())] = activity.turns.size();
  activity.turns.push_back(std::move(turn));
}

void follow_trial(StepActivity& activity, const std::string& kind, const Value& event, double time) {
  const TrialId trial = event["trial"].as_int();
  if (kind == "trial") activity.epoch_times[trial].clear();
  if (kind == "epoch") activity.epoch_times[trial].push_back(time);
  if (const Value& loss = event["logs"]["loss"]; loss.is_number())
    activity.losses[trial][static_cast<int>(event["epoch"].as_int())] = loss.as_double();
  const auto held = activity.at_work.find(trial);
  if (held == activity.at_work.end()) return;
  activity.turns[held->second].end_time = time;
  if (kind == "pause" || kind == "drop") activity.at_work.erase(held);
}

void spend(StepActivity& activity, double time) {
  if (activity.last_time == 0) return;
  activity.seconds += time - std::exchange(activity.last_time, time);
}

void rest(StepActivity& activity) {
  for (const auto& [trial, turn] : activity.at_work) activity.turns[turn].end_time = activity.last_time;
  activity.at_work.clear();
  activity.last_time = 0;
}

void follow_step(StepActivity& activity, const std::string& kind, const Value& event, double time) {
  spend(activity, time);
  if (kind == "step") {
    activity.last_time = time;
    activity.measured = activity.diagnosis = {};
  } else if (kind == "step_end") {
    rest(activity);
  } else if (kind == "step_reset") {
    activity = {};
  } else if (kind == "turn") {
    begin_turn(activity, event, time);
  } else if (kind == "measured") {
    activity.measured = event;
  } else if (kind == "diagnosis") {
    activity.diagnosis = event;
  } else if (event.contains("trial")) {
    follow_trial(activity, kind, event, time);
  }
}

template <class Entry>
const Entry& found_or_empty(const std::map<std::string, Entry>& entries, const std::string& name) {
  static const Entry empty;
  const auto found = entries.find(name);
  return found == entries.end() ? empty : found->second;
}

}  // namespace

fs::path journal_in(const fs::path& root) { return TaskFolder({.base = root, .id = "."}).journal(); }
fs::path stop_request_in(const fs::path& root) { return root / "stop"; }

TaskView TaskView::load(const fs::path& root) {
  TaskView view{.root = root};
  const fs::path journal = journal_in(root);
  // A run may begin or end while the journal is read.
  const bool was_locked = is_locked(root);
  read_journal(journal, [&](const Value& event) { view.apply(event); });
  const bool open_ended = view.status() == "dead";
  if (open_ended && last_ran_elsewhere(journal)) {
    view.live = is_kept_fresh(journal);
  } else {
    view.live = is_locked(root) || (was_locked && open_ended);
  }
  return view;
}

void TaskView::apply(const Value& event) {
  state.apply(event);
  const std::string& kind = event["event"].as_string();
  const double time = event["time"].as_double();
  if (event.contains("step")) {
    follow_step(activities[event["step"].as_string()], kind, event, time);
  } else if (kind == "task") {
    header = event;
  } else if (kind == "run") {
    for (auto& [name, activity] : activities) rest(activity);
    runs.push_back({.start = event});
  } else if (kind == "run_end" && !runs.empty()) {
    for (auto& [name, activity] : activities) {
      spend(activity, time);
      rest(activity);
    }
    runs.back().end = event;
  }
  if (!runs.empty()) runs.back().last_time = time;
}

std::string TaskView::status() const {
  if (live) return "running";
  return runs.empty() || runs.back().end.is_null() ? "dead" : runs.back().end["status"].as_string();
}

const Value::List& TaskView::plan() const {
  static const Value::List none;
  return runs.empty() ? none : runs.back().start["plan"].as_list();
}

fs::path TaskView::output() const {
  const Value named = runs.empty() ? Value() : runs.back().start["output"];
  return root / (named.is_null() ? Settings::TaskPaths().output : named.as_string());
}

const StepState& TaskView::step(const std::string& name) const { return found_or_empty(state.steps, name); }

const StepActivity& TaskView::activity(const std::string& name) const {
  return found_or_empty(activities, name);
}

}  // namespace vega
