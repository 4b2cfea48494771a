#pragma once

#include "vega/plugin.hpp"

namespace vega {

void register_prune_searches(Registry& registry);

}  // namespace vega
