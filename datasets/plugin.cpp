#include "datasets/datasets.hpp"

VEGA_PLUGIN(registry) {
  using namespace vega::datasets;
  add_cifar(registry);
  add_mnist(registry);
  add_record_reader(registry);
  add_synthetic(registry);
  add_affine_transforms(registry);
  add_color_transforms(registry);
  add_crop_transforms(registry);
  add_enhancing_transforms(registry);
  add_flip_transforms(registry);
  add_resize_transforms(registry);
  add_tensor_transforms(registry);
}
