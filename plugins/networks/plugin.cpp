#include "plugins/networks/parts.hpp"

VEGA_PLUGIN(registry) {
  vega::networks::register_layers(registry);
  vega::networks::register_connections(registry);
  vega::networks::register_small_networks(registry);
  vega::networks::register_torchvision(registry);
  vega::networks::register_foreign_names(registry);
  vega::networks::register_resnets(registry);
  vega::networks::register_mobilenets(registry);
}
