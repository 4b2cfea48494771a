#pragma once

#include "vega/plugin.hpp"

namespace vega::steps {

void register_search_step(Registry& registry);

}  // namespace vega::steps
