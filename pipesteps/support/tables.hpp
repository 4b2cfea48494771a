#pragma once

#include <string>
#include <vector>

#include "vega/task_state.hpp"

namespace vega::steps {

/// A row for each trial: its status, totals, the metrics of its best epoch, and its hyperparameters.
std::string trials_csv(const StepState& step);
/// Vega's table of a step's models.
std::string output_csv(const StepState& step, const std::vector<Handover>& models);

}  // namespace vega::steps
