#pragma once

// What the journal says of a task. Resume, the output files and reports are all read from this.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "vega/metrics.hpp"
#include "vega/tensor.hpp"
#include "vega/value.hpp"

namespace vega {

Value to_value(const Metrics& metrics);
Metrics to_metrics(const Value& value);

/// A model as one step hands it to the next.
struct Handover {
  TrialId id = 0;
  Value description;
  /// What searches have chosen for it, by dotted key.
  Value hyperparameters;
  /// A safetensors file, or empty. The journal holds it relative to the task folder.
  std::filesystem::path weights;
  /// The step whose `model` section it stems from.
  std::string origin_step;
  /// Only of a stand-in, whose weights do not exist yet.
  std::map<std::string, Shape> planned_shapes;
};

struct EpochRecord {
  int epoch = 0;
  double seconds = 0;
  Metrics metrics;
  /// A file in the trial's folder, which may since have been deleted.
  std::string checkpoint;
  std::string checksum;
};

enum class TrialStatus : std::uint8_t { running, paused, failed, cancelled, rejected };

struct TrialRecord {
  TrialId id = 0;
  TrialStatus status = TrialStatus::running;
  Value sample;
  std::string source;
  std::optional<TrialId> parent;
  /// The epochs that it took over from its parent, has had, has been granted, and is scheduled over.
  int inherited = 0;
  int epoch = 0;
  int granted = 0;
  int horizon = 0;
  double seconds = 0;
  double start_time = 0;
  double end_time = 0;
  /// Why it was dropped.
  std::string cause;
  /// What is known before training, such as `flops`, and what was measured apart, such as `test_accuracy`.
  Metrics costs;
  Metrics scores;
  std::vector<EpochRecord> epochs;
  /// The position in `epochs` of the best by the step's first objective; without scores, of the last.
  std::size_t best = 0;

  /// `running`, `finished`, `stopped` (early), `failed`, `cancelled` or `rejected`.
  [[nodiscard]] std::string status_name() const;
  /// Whether it has an epoch to show, and has not failed.
  [[nodiscard]] bool has_result() const { return !epochs.empty() && status != TrialStatus::failed; }
  /// A metric of that epoch, or a cost.
  [[nodiscard]] std::optional<double> value(const std::string& name, const EpochRecord& at) const;
};

/// One thing that happened to a trial, in the order in which it did.
struct TrialChange {
  enum class Kind : std::uint8_t { started, promoted, epoch, paused, dropped };
  Kind kind = Kind::started;
  TrialId trial = 0;
  /// The epochs granted, or the position in `TrialRecord::epochs`.
  int number = 0;
  /// The rung or generation of a grant, and how many turns that has.
  std::string round;
  int round_size = 0;
};

enum class StepStatus : std::uint8_t { unstarted, running, finished, failed };

struct StepState {
  StepStatus status = StepStatus::unstarted;
  /// The settings and data that its results depend on.
  Value identity;
  std::vector<Objective> objectives;
  /// Whether the bare names of metrics mean validation scores even where there are test scores.
  bool searches = false;
  double start_time = 0;
  double end_time = 0;
  std::string error;
  /// The time limit that cut it short.
  std::optional<double> cut_by;
  std::map<TrialId, TrialRecord> trials;
  std::vector<TrialChange> history;
  std::vector<Handover> models;

  /// An epoch's objectives, with larger being better; empty if it was not validated.
  [[nodiscard]] std::vector<double> rewards(const TrialRecord& trial, const EpochRecord& epoch) const;
  /// The same at the best epoch of a trial that `has_result`.
  [[nodiscard]] std::vector<double> rewards(const TrialRecord& trial) const {
    return rewards(trial, trial.epochs[trial.best]);
  }
  /// By all trials together, less what they took over from others.
  [[nodiscard]] std::int64_t epochs_trained() const;
  /// The hyperparameters of all trials, in the order in which they first come.
  [[nodiscard]] std::vector<std::string> sample_keys() const;
  /// A trial's scores and costs at its best epoch, under the names of `performance_<id>.json`.
  [[nodiscard]] Metrics performance(const TrialRecord& trial) const;
};

/// The trials that have a result, best first by the step's objectives in turn; ties go to the lower id.
std::vector<const TrialRecord*> ranked(const StepState& step);

struct TaskState {
  std::map<std::string, StepState> steps;

  /// Takes in one event of the journal. `docs/task-folder.md` lists them.
  void apply(const Value& event);
};

}  // namespace vega
