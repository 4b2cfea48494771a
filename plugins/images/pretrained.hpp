#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vega/class_factory.hpp"

namespace vega::images {

/// How images were prepared when weights were trained. The defaults are those of ImageNet's models.
struct Preprocessing {
  int side = 224;
  /// The share of the shorter side that scoring keeps.
  double crop = 0.875;
  std::string interpolation = "bilinear";
  std::vector<double> mean{0.485, 0.456, 0.406};
  std::vector<double> deviation{0.229, 0.224, 0.225};
};

struct Pretrained {
  /// In YAML, on one line.
  std::string description;
  /// The last layer, and the last one of those that see only edges and textures.
  std::string head;
  std::string early_layers;
  Preprocessing preprocessing;
  /// The root mean square of a typical convolution's weights.
  double weight_size = 0;
};

/// The network that has exactly the weights in `file`, with the preprocessing of timm's `config.json` if that
/// lies beside it. Weights of no known network are an InputError.
Pretrained recognise(const ClassFactory& factory, const std::filesystem::path& file);

}  // namespace vega::images
