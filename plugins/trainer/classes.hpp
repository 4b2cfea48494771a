#pragma once

#include "vega/plugin.hpp"

namespace vega::training {

void add_evaluator(Registry& registry);
void add_progress_logger(Registry& registry);

}  // namespace vega::training
