#include "pipesteps/pruning/plugin.hpp"

VEGA_PLUGIN(registry) {
  vega::pruning::register_step(registry);
  vega::pruning::register_jobs(registry);
}
