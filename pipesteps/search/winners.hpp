#pragma once

#include <vector>

#include "vega/task_state.hpp"

namespace vega::steps {

/// Among `trials`: with one objective the best; with several, those that no other beats in all. Ties go to
/// the earlier.
std::vector<const TrialRecord*> winners(const StepState& step, const std::vector<const TrialRecord*>& trials);

}  // namespace vega::steps
