#pragma once

#include "pipesteps/support/inputs.hpp"

namespace vega::steps {

/// Returns the step's `search_space` section. In a search over pruning it first fills in what follows from
/// the model: the space, the objectives, and that trials are only refitted unless `trainer.epochs` asks for
/// more. It also takes the model from where Vega's configs for `PruneEA` have it.
Value adapt_pruning_search(const StepContext& step, Input& input, ClassSpec& algorithm);

}  // namespace vega::steps
