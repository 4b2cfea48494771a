#include "pipesteps/deploy/classes.hpp"

VEGA_PLUGIN(registry) {
  vega::deploy::register_bundle_job(registry);
  vega::deploy::register_export_steps(registry);
  vega::deploy::register_quantize_job(registry);
  vega::deploy::register_quantize_step(registry);
  vega::deploy::register_timing_job(registry);
}
