#include "algorithms/register.hpp"

VEGA_PLUGIN(registry) {
  vega::search::register_auto(registry);
  vega::search::register_flat_searches(registry);
  vega::search::register_halving_searches(registry);
  vega::search::register_pbt(registry);
  vega::search::register_backbone_nas(registry);
}
