#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "vega/engine.hpp"
#include "vega/lr_scheduler.hpp"
#include "vega/trainer.hpp"

namespace vega {

/// What callbacks see of a training, and may change.
struct TrainingState {
  const Trial& trial;
  const Graph& graph;
  Plan& plan;
  Collective& ranks;
  /// The trainer's key of that name: the settings that a population-based search went through.
  const Value& all_configs;
  /// Lays these, such as `{lr: 0.01}`, over the configured parameters of the optimizer, which keeps its
  /// state. The schedule scales the new rate. It holds until the next call, or until the trial is paused.
  std::function<void(const Value& params)> retune;
  /// In validation, `batch` counts its batches.
  Progress progress;
  /// Set in the hooks of a step.
  Batch* batch = nullptr;
  /// `loss` and `lr` of the last training step, and whatever callbacks put here for each other.
  Metrics logs;
  /// From `after_valid` on: the scores that this epoch will report.
  Metrics scores;
};

/// Hooks into one trial on each of its ranks. A trial that is paused gets new callbacks when it goes on.
class Callback : public Component {
 public:
  static constexpr std::string_view kKind = "callback";
  using Context = ModelContext;
  ~Callback() override;

  /// Lower runs first.
  [[nodiscard]] virtual int priority() const { return 100; }

  /// Whenever the trial is opened, with its weights in place.
  virtual void init_trainer(TrainingState& /*state*/) {}
  /// Once in the trial's life, before its first epoch.
  virtual void before_train(TrainingState& /*state*/) {}
  virtual void before_epoch(TrainingState& /*state*/) {}
  virtual void before_train_step(TrainingState& /*state*/) {}
  virtual void after_train_step(TrainingState& /*state*/) {}
  virtual void before_valid(TrainingState& /*state*/) {}
  virtual void before_valid_step(TrainingState& /*state*/) {}
  virtual void after_valid_step(TrainingState& /*state*/) {}
  virtual void after_valid(TrainingState& /*state*/) {}
  virtual void after_epoch(TrainingState& /*state*/) {}
  /// After the epoch that reaches the horizon, before its checkpoint is written.
  virtual void after_train(TrainingState& /*state*/) {}

  /// What must outlast a pause. It goes into each checkpoint as JSON, and comes back before `init_trainer`.
  [[nodiscard]] virtual Value save() const { return {}; }
  virtual void restore(const Value& /*saved*/) {}
};

}  // namespace vega
