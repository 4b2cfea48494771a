#pragma once

#include "vega/plugin.hpp"

namespace vega::table {

void add_dataset(Registry& registry);
void add_reader(Registry& registry);
void add_advisor(Registry& registry);

}  // namespace vega::table
