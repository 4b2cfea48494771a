// What other libraries call the weights of our networks.

#include <map>
#include <set>

#include "plugins/networks/parts.hpp"
#include "vega/weights_file.hpp"

namespace vega::networks {
namespace {

using Names = std::vector<std::string>;
/// From their name for a layer to ours.
using Layers = std::map<std::string, std::string>;

std::string layer_of(const std::string& name) { return name.substr(0, name.rfind('.')); }

/// Both libraries number the blocks within stages, where we count them through.
class BlockwiseNames : public WeightNames {
 public:
  [[nodiscard]] Names translate(const Names& names) const final {
    std::set<std::string> present;
    for (const std::string& name : names) present.insert(layer_of(name));
    const Layers layers = layers_among(present);
    Names ours = names;
    for (std::string& name : ours) {
      const auto found = layers.find(layer_of(name));
      if (found != layers.end()) name.replace(0, found->first.size(), found->second);
    }
    return ours;
  }

 protected:
  [[nodiscard]] virtual Layers layers_among(const std::set<std::string>& present) const = 0;

  /// The blocks `<stem><stage>.<index>` that have the layer `sign`, in order.
  static Names blocks_of(const std::set<std::string>& present, std::string_view stem, std::string_view sign) {
    constexpr int kMostStages = 8;
    Names blocks;
    for (int stage = 0; stage < kMostStages; ++stage) {
      for (int i = 0; present.contains(fmt::format("{}{}.{}.{}", stem, stage, i, sign)); ++i)
        blocks.push_back(fmt::format("{}{}.{}.", stem, stage, i));
    }
    return blocks;
  }
};

class TorchvisionResNet final : public BlockwiseNames {
  [[nodiscard]] Layers layers_among(const std::set<std::string>& present) const override {
    Layers layers{
        {"conv1", "backbone.init_block.conv"}, {"bn1", "backbone.init_block.batch"}, {"fc", "head"}};
    int count = 0;
    for (const std::string& block : blocks_of(present, "layer", "conv1")) {
      const bool basic = !present.contains(block + "conv3");
      const std::string ours =
          fmt::format("backbone.layers.{}Block{}.block.", basic ? "Basic" : "Bottleneck", count++);
      for (const std::string number : {"1", "2", "3"}) {
        const std::string suffix = basic && number == "1" ? "" : number;
        layers[fmt::format("{}conv{}", block, number)] = fmt::format("{}0.conv{}", ours, suffix);
        layers[fmt::format("{}bn{}", block, number)] = fmt::format("{}0.batch{}", ours, suffix);
      }
      layers[block + "downsample.0"] = ours + "1.conv1";
      layers[block + "downsample.1"] = ours + "1.batch";
    }
    return layers;
  }
};

class TimmMobileNetV2 final : public BlockwiseNames {
  [[nodiscard]] Layers layers_among(const std::set<std::string>& present) const override {
    static const Layers expanding{{"conv_pw", "0.0"}, {"bn1", "0.1"},    {"conv_dw", "1.0"},
                                  {"bn2", "1.1"},     {"conv_pwl", "2"}, {"bn3", "3"}};
    static const Layers plain{{"conv_dw", "0.0"}, {"bn1", "0.1"}, {"conv_pw", "1"}, {"bn2", "2"}};
    Layers layers{{"conv_stem", "features.0.0"}, {"bn1", "features.0.1"}, {"classifier", "classifier.1"}};
    int count = 1;
    for (const std::string& block : blocks_of(present, "blocks.", "conv_dw")) {
      for (const auto& [theirs, ours] : present.contains(block + "conv_pwl") ? expanding : plain)
        layers[block + theirs] = fmt::format("features.{}.conv.{}", count, ours);
      ++count;
    }
    layers["conv_head"] = fmt::format("features.{}.0", count);
    layers["bn2"] = fmt::format("features.{}.1", count);
    return layers;
  }
};

}  // namespace

void register_foreign_names(Registry& registry) {
  registry.add<WeightNames, TorchvisionResNet>("TorchvisionResNet",
                                               "Lets ResNet take the weights of torchvision's and timm's.");
  registry.add<WeightNames, TimmMobileNetV2>("TimmMobileNetV2",
                                             "Lets MobileNetV2 take the weights of timm's.");
}

}  // namespace vega::networks
