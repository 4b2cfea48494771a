#pragma once

// A task as an onlooker sees it: its state, and what the journal says of runs and time.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "vega/task_state.hpp"

namespace vega {

/// One invocation of vega on a task. Times are in seconds since 1970.
struct RunRecord {
  /// Its `run` event, and its `run_end`, which is null while it lasts and if it was killed.
  Value start;
  Value end;
  double last_time = 0;
};

/// A worker's stretch of work on a group of trials.
struct TurnRecord {
  std::vector<TrialId> trials;
  std::string host;
  double start_time = 0;
  double end_time = 0;
};

struct StepActivity {
  /// The time that runs have spent in it, up to `last_time`.
  double seconds = 0;
  double last_time = 0;
  std::vector<TurnRecord> turns;
  /// The trials that workers hold, each with its position in `turns`.
  std::map<TrialId, std::size_t> at_work;
  /// When each of a trial's `epochs` ended.
  std::map<TrialId, std::vector<double>> epoch_times;
  /// The training loss after each epoch, by trial and epoch.
  std::map<TrialId, std::map<int, double>> losses;
  /// Its `measured` and `diagnosis` events, or null.
  Value measured;
  Value diagnosis;
};

struct TaskView {
  /// Reads the journal in a task's folder, which may be in use.
  static TaskView load(const std::filesystem::path& root);

  void apply(const Value& event);

  /// `running`, `finished`, `failed`, `stopped`, or `dead` after a run that ended without a word.
  [[nodiscard]] std::string status() const;
  /// The `name`, `type`, `trials` and `epochs` of each step that the latest run planned.
  [[nodiscard]] const Value::List& plan() const;
  [[nodiscard]] std::filesystem::path output() const;
  /// Empty ones for a step that has not begun.
  [[nodiscard]] const StepState& step(const std::string& name) const;
  [[nodiscard]] const StepActivity& activity(const std::string& name) const;

  std::filesystem::path root;
  bool live = false;
  /// The journal's first event.
  Value header;
  std::vector<RunRecord> runs;
  TaskState state;
  std::map<std::string, StepActivity> activities;
};

/// Whether a run holds the lock on the journal of the task in this folder.
bool is_locked(const std::filesystem::path& root);
/// The journal of the task in this folder.
std::filesystem::path journal_in(const std::filesystem::path& root);
/// The file that asks a task's run to stop. Unlike a signal, it reaches other hosts and no other process.
std::filesystem::path stop_request_in(const std::filesystem::path& root);

}  // namespace vega
