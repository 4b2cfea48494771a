#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pipesteps/support/evaluation.hpp"

namespace vega::steps {

/// Writes `output/<step>/` for the chosen trials, with the weights of their best epochs, and has them
/// evaluated.
std::vector<Handover> publish(Turns& turns, const std::vector<const TrialRecord*>& chosen,
                              const Evaluation& evaluation,
                              const std::function<std::string(TrialId)>& origin_step);

/// Ends a step that has no result, with the first cause.
[[noreturn]] void throw_no_result(const Turns& turns);

/// Such as `accuracy 0.9120, flops 0.0031`.
std::string describe_scores(const StepState& step, const TrialRecord& trial, const EpochRecord& epoch);
/// Such as `network.blocks 3, trainer.optimizer.params.lr 0.0006998`.
std::string describe_sample(const Value& sample);

}  // namespace vega::steps
