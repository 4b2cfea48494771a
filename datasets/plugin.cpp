#include "datasets/datasets.hpp"

VEGA_PLUGIN(registry) { vega::datasets::add_synthetic(registry); }
