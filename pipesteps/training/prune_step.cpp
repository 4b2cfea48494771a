#include "pipesteps/training/training_step.hpp"

void vega::steps::register_prune_step(Registry& /*registry*/) {}
