#pragma once

#include "vega/plugin.hpp"

namespace vega::deploy {

void register_bundle_job(Registry& registry);
void register_export_steps(Registry& registry);
void register_quantize_job(Registry& registry);
void register_quantize_step(Registry& registry);
void register_timing_job(Registry& registry);

}  // namespace vega::deploy
