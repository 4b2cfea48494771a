#pragma once

#include "vega/plugin.hpp"

namespace vega::search {

void register_auto(Registry& registry);
void register_flat_searches(Registry& registry);
void register_halving_searches(Registry& registry);
void register_pbt(Registry& registry);
void register_backbone_nas(Registry& registry);

}  // namespace vega::search
