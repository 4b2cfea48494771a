#pragma once

#include "vega/plugin.hpp"

namespace vega::images {

void add_advisor(Registry& registry);
void add_folder_datasets(Registry& registry);
void add_readers(Registry& registry);

}  // namespace vega::images
