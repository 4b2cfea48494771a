#pragma once

#include "pipesteps/pruning/calibration.hpp"
#include "vega/pruning.hpp"

namespace vega::pruning {

struct Effort {
  /// The observations that a layer is solved from, where there are so many.
  Index rows_for_each_unknown = 0;
  /// A layer with more inputs for each output is left as it is.
  Index most_unknowns = 0;
  /// How often a layer is solved anew to make use of the ReLU that follows it.
  int rectified_rounds = 1;
};

/// Solves each convolution and linear layer of `pruned` in turn, so that from the inputs that it now gets it
/// comes nearest to what `original` computes. Its present weights are the guess that scarce data falls back
/// on.
void refit(Model& pruned, const Model& original, const ChannelMap& map, const Selection& selection,
           const Calibration& calibration, const Effort& effort);

}  // namespace vega::pruning
