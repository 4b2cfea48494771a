#pragma once

#include "vega/plugin.hpp"

namespace vega::datasets {

void add_cifar(Registry& registry);
void add_mnist(Registry& registry);
void add_record_reader(Registry& registry);
void add_synthetic(Registry& registry);

void add_affine_transforms(Registry& registry);
void add_color_transforms(Registry& registry);
void add_crop_transforms(Registry& registry);
void add_enhancing_transforms(Registry& registry);
void add_flip_transforms(Registry& registry);
void add_resize_transforms(Registry& registry);
void add_tensor_transforms(Registry& registry);

}  // namespace vega::datasets
