#pragma once

#include "vega/plugin.hpp"

namespace vega::search {

void register_flat_searches(Registry& registry);

}  // namespace vega::search
