#pragma once

#include "vega/plugin.hpp"

namespace vega::pruning {

void register_step(Registry& registry);
void register_jobs(Registry& registry);

}  // namespace vega::pruning
