#pragma once

#include "vega/plugin.hpp"

namespace vega::scoring {

void add_class_metrics(Registry& registry);

}  // namespace vega::scoring
