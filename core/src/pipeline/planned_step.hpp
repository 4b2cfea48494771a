#pragma once

#include <string>

#include "vega/pipe_step.hpp"

namespace vega {

struct PlannedStep {
  std::string name;
  std::string type;
  StepPlan plan;
};

}  // namespace vega
