#pragma once

#include <string>

#include "vega/pipe_step.hpp"

namespace vega {

struct PlannedStep {
  std::string name;
  std::string type;
  StepPlan plan;
};

/// What the steps will do.
std::string describe_plan(const std::vector<PlannedStep>& steps, const Settings& settings);

}  // namespace vega
