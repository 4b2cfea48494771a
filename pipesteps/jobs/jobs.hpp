#pragma once

#include "vega/plugin.hpp"

namespace vega::steps {

void register_train_job(Registry& registry);
void register_score_jobs(Registry& registry);

}  // namespace vega::steps
