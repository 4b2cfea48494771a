#include "plugins/images/pretrained.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "vega/model.hpp"
#include "vega/weights_file.hpp"
#include "vega/yaml.hpp"

namespace vega::images {
namespace {

namespace fs = std::filesystem;

/// A deeper network comes first, since a shallower one takes a part of its weights.
std::vector<Pretrained> candidates() {
  std::vector<Pretrained> networks;
  for (const char* name : {"resnet152", "resnet101", "resnet50", "resnet34", "resnet18", "resnext101_32x8d",
                           "resnext50_32x4d", "wide_resnet101_2", "wide_resnet50_2"})
    networks.push_back({fmt::format("{{type: torchvision_{}}}", name), "fc", "layer1"});
  for (const double width : {1.0, 0.35, 0.5, 0.75, 1.4}) {
    networks.push_back({fmt::format("{{type: torchvision_mobilenet_v2, width_mult: {}}}", width),
                        "classifier", "features.3"});
  }
  return networks;
}

Preprocessing preprocessing_in(const fs::path& config) {
  Preprocessing found;
  if (!fs::exists(config)) return found;
  const Value given = read_yaml(config)["pretrained_cfg"];
  const auto take = [&]<class T>(const char* key, T& target) {
    if (given.contains(key)) target = Codec<T>::read(given[key]);
  };
  std::vector<int> input_size;
  take("input_size", input_size);
  take("crop_pct", found.crop);
  take("interpolation", found.interpolation);
  take("mean", found.mean);
  take("std", found.deviation);
  if (!input_size.empty()) found.side = input_size.back();
  if (found.side < 1 || !std::isfinite(found.crop) || found.crop < 0.1 || found.crop > 10 ||
      (found.interpolation != "bicubic" && found.interpolation != "bilinear"))
    throw InputError(given.origin(),
                     "expected an input size, a crop_pct near 1, and bilinear or bicubic interpolation");
  return found;
}

double typical_size(const Weights& weights) {
  std::vector<double> sizes;
  for (const auto& [name, tensor] : weights) {
    if (tensor.shape.size() != 4 || tensor.dtype != DType::f32) continue;
    const auto values = tensor.as<float>();
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    if (std::isnormal(squares)) sizes.push_back(std::sqrt(squares / static_cast<double>(values.size())));
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[sizes.size() / 2];
}

}  // namespace

Pretrained recognise(const ClassFactory& factory, const fs::path& file) {
  Weights shapes = read_weights(factory, file);
  const double weight_size = typical_size(shapes);
  std::int64_t classes = 0;
  for (auto& [name, tensor] : shapes) {
    tensor.bytes.clear();
    if (tensor.shape.size() == 2) classes = tensor.shape[0];
  }
  const int side = Preprocessing().side;
  const Signature signature{.inputs = {{"input", DType::f32, {3, side, side}}},
                            .outputs = std::max<std::int64_t>(classes, 1)};
  for (Pretrained& network : candidates()) {
    try {
      const Graph graph = build_graph(factory, parse_yaml(network.description, ""), signature);
      fit_weights(factory, graph, shapes, file,
                  classes > 0 ? std::vector<std::string>() : std::vector{network.head});
    } catch (const InputError&) {
      continue;
    }
    network.preprocessing = preprocessing_in(file.parent_path() / "config.json");
    network.weight_size = weight_size;
    return network;
  }
  throw InputError(
      Origin{file.string()},
      "these are not the weights of a ResNet, ResNeXt or MobileNetV2 of torchvision or timm; for "
      "another network, write model.model_desc and model.pretrained_model_file yourself");
}

}  // namespace vega::images
