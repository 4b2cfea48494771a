#include <algorithm>

#include "plugins/networks/parts.hpp"

namespace vega::networks {
namespace {

struct Mlp {
  std::vector<std::int64_t> hidden{128, 128};
  double dropout = 0;
  ClassCount classes;

  void describe(Schema& s) {
    width_field(s, "hidden", hidden, "The width of each hidden layer.");
    s.field("dropout", dropout, "The share of each hidden layer dropped in training.").at_least(0).below(1);
    classes.declare(s, "num_class", "num_classes");
  }

  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    x = scope.flatten("view", x);
    for (std::int64_t i = 0; i < std::ssize(hidden); ++i) {
      const Scope layer = scope / "hidden" / i;
      x = layer.add("relu", kRelu, layer.add("", op::Linear{hidden[i]}, x));
      if (dropout > 0) x = layer.add("dropout", op::Dropout{dropout}, x);
    }
    return scope.add("head", op::Linear{classes.get(scope)}, x);
  }
};

/// Halves height and width, except one that is 1 already.
NodeId halve(const Scope& scope, std::string_view name, NodeId x) {
  const Shape shape = scope.shape(x);
  const op::Extent window{std::min<std::int64_t>(2, shape[1]), std::min<std::int64_t>(2, shape[2])};
  return scope.add(name, op::Pool{.kernel = window, .stride = window}, x);
}

struct SimpleCnn {
  static constexpr std::int64_t kStemWidth = 32;
  static constexpr std::int64_t kHeadWidth = 64;

  int blocks = 2;
  std::int64_t channels = 32;
  ClassCount classes;

  void describe(Schema& s) {
    s.field("blocks", blocks, "Blocks of convolution, batch norm and ReLU.").at_least(0).at_most(kMaxRepeats);
    width_field(s, "channels", channels, "The width of the blocks.");
    classes.declare(s, "num_class", "num_classes");
    s.ignored({"fp16"});
  }

  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    x = halve(scope, "pool1", scope.add("conv1", same_conv(kStemWidth, 3), x));
    for (int i = 0; i < blocks; ++i) {
      const Scope block = scope / "blocks" / i;
      x = block.add("0", same_conv(channels, 3), x);
      x = block.add("2", kRelu, block.add("1", op::BatchNorm{}, x));
    }
    x = scope.add("conv2", same_conv(kHeadWidth, 3), halve(scope, "pool2", x));
    const Shape map = scope.shape(x);
    x = scope.add("global_conv", op::Conv{.out_channels = kHeadWidth, .kernel = {map[1], map[2]}}, x);
    return scope.add("fc", op::Linear{classes.get(scope)}, scope.flatten("view", x));
  }
};

}  // namespace

void register_small_networks(Registry& registry) {
  registry.add<Network, NetworkOf<Mlp>>("Mlp", "Linear layers with ReLU between them. It flattens images.");
  registry.add<Network, NetworkOf<SimpleCnn>>("SimpleCnn",
                                              "A small convolutional network for any image size.");
}

}  // namespace vega::networks
