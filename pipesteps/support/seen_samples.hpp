#pragma once

// Keeping a step from validating on samples that the weights it takes over were trained on.

#include "vega/pipe_step.hpp"

namespace vega::steps {

/// The same `dataset` section, with nothing held out.
Value with_all_samples(Value dataset);

/// What is left of a search's `dataset` for the steps after its refit, which has trained on all that the
/// search held out. A validation split of the data's own is still unseen.
Value after_refit(const StepContext& step, const Value& dataset);

/// Warns if `dataset` holds out samples that the step before, with `dataset_before`, has trained on.
void warn_of_seen_samples(const StepContext& step, const Value& dataset, const Value& dataset_before);

}  // namespace vega::steps
