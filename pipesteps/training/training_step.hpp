#pragma once

#include <optional>
#include <vector>

#include "pipesteps/support/evaluation.hpp"
#include "pipesteps/support/inputs.hpp"

namespace vega::steps {

/// Trains each of its input models to the end. Other steps change the models first.
class TrainingStep : public PipeStep {
 public:
  struct Params {
    InputParams inputs;
    std::optional<int> ranks;
    void describe(Schema& s);
  };

  TrainingStep(const Params& params, const StepContext& step);

  [[nodiscard]] StepPlan plan() const override;
  StepResult run(StepRun& run) override;

 protected:
  /// The recipe to train in place of the input's. It writes nothing.
  [[nodiscard]] virtual Recipe transform(const Input& input) const { return input.recipe; }
  /// The same when the step runs, where it may use the workers and write files. A resume calls it again.
  virtual Recipe prepare(StepRun& /*run*/, const Input& input) const { return transform(input); }
  /// Called for each trial before it trains, also when the step is resumed.
  virtual void before_training(Turns& /*turns*/, const Input& /*input*/) const {}

  [[nodiscard]] const StepContext& step() const { return step_; }
  [[nodiscard]] const Evaluation& evaluation() const { return evaluation_; }

 private:
  void grant(StepRun& run, const Input& input, const Recipe& recipe) const;
  /// False if the time limit cut it short.
  bool train(Turns& turns) const;

  const StepContext& step_;
  int ranks_;
  std::vector<Input> inputs_;
  Evaluation evaluation_;
};

void register_training_steps(Registry& registry);
void register_refit_step(Registry& registry);

}  // namespace vega::steps
