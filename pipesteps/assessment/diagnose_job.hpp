#pragma once

#include "vega/plugin.hpp"

namespace vega::assessment {

void register_diagnose_job(Registry& registry);

}  // namespace vega::assessment
