#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vega/data_source.hpp"
#include "vega/journal.hpp"
#include "vega/task_folder.hpp"
#include "vega/worker_pool.hpp"

namespace vega {

/// The models of an earlier step.
struct StepOutput {
  std::string step;
  std::vector<Handover> models;
};

/// What a step is made from. It outlives the step.
struct StepContext {
  const ClassFactory& factory;
  const Settings& settings;
  const TaskFolder& task;
  /// The whole config; this step's part is `config[name]`.
  const Value& config;
  std::string name;
  std::vector<StepOutput> earlier;
  /// While the pipeline is checked, `earlier` holds stand-ins, whose weights are named but not yet written.
  bool checking = false;

  [[nodiscard]] const Value& section(std::string_view key) const { return config[name][key]; }
};

struct StepPlan {
  /// At most. Absent if only the clock or the space ends the step.
  std::optional<std::int64_t> trials;
  std::optional<std::int64_t> epochs;
  /// Lines for the user.
  std::vector<std::string> details;
  /// Stand-ins for what it will hand on, against which later steps are checked.
  std::vector<Handover> models;
  /// The first picks each trial's best epoch.
  std::vector<Objective> objectives;
  bool searches = false;

  /// The `dataset` sections that it reads. They are decoded before any step starts.
  std::vector<Value> datasets;
  /// The settings that its results depend on. Once it has begun only its budgets may change, upward.
  Value identity;
  std::vector<std::string> budget_keys;
};

/// What a running step works with.
struct StepRun {
  const std::string& name;
  Journal& journal;
  WorkerPool& workers;
  /// When the whole run must end, and what later steps plan to do by then.
  Clock::time_point deadline;
  std::int64_t later_epochs = 0;
  int later_searches = 0;

  [[nodiscard]] const StepState& state() const { return journal.state().steps.at(name); }
  /// An event of this step, for the journal.
  [[nodiscard]] Value event(std::string_view kind, Value::Map fields) const;
};

struct StepResult {
  std::vector<Handover> models;
  bool cut_short = false;
};

/// One stage of a pipeline. Its parameters are the `pipe_step` section. It is made once to be checked, and
/// again when its turn has come.
class PipeStep : public Component {
 public:
  static constexpr std::string_view kKind = "pipe_step";
  using Context = StepContext;
  ~PipeStep() override;

  /// Checks everything that the step will use.
  [[nodiscard]] virtual StepPlan plan() const = 0;
  /// Goes on from wherever the journal says that it stands.
  virtual StepResult run(StepRun& run) = 0;
};

/// What every pipeline ends with, whatever its steps. Each registered class is made once while the pipeline
/// is checked, and again after the last step. Its context has no name, and all the steps in `earlier`.
class Finisher : public Component {
 public:
  static constexpr std::string_view kKind = "finisher";
  using Context = StepContext;
  ~Finisher() override;

  /// Also called by a resumed run whose steps had all finished. An exception fails the run.
  virtual void run(const TaskState& state, WorkerPool& workers) const = 0;
};

}  // namespace vega
