#pragma once

#include "vega/plugin.hpp"

namespace vega::datasets {

void add_synthetic(Registry& registry);

}  // namespace vega::datasets
