#include "plugins/images/images.hpp"

VEGA_PLUGIN(registry) {
  vega::images::add_folder_datasets(registry);
  vega::images::add_readers(registry);
  vega::images::add_advisor(registry);
}
