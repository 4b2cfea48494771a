#include "algorithms/register.hpp"

VEGA_PLUGIN(registry) { vega::search::register_flat_searches(registry); }
