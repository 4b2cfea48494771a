#pragma once

#include <string>
#include <vector>

#include "pipeline/planned_step.hpp"

namespace vega {

/// What the steps will do.
std::string describe_plan(const std::vector<PlannedStep>& steps, const Settings& settings);

}  // namespace vega
