// torchvision's ResNets under its own parameter names, which are also timm's.

#include <array>

#include "plugins/networks/parts.hpp"

namespace vega::networks {
namespace {

struct Layout {
  const char* name;
  std::array<int, 4> blocks;
  bool bottlenecks;
  std::int64_t groups = 1;
  /// Of a group in the first stage's bottlenecks.
  std::int64_t group_width = 64;
};

constexpr std::array kLayouts{
    Layout{"resnet18", {2, 2, 2, 2}, false},
    Layout{"resnet34", {3, 4, 6, 3}, false},
    Layout{"resnet50", {3, 4, 6, 3}, true},
    Layout{"resnet101", {3, 4, 23, 3}, true},
    Layout{"resnet152", {3, 8, 36, 3}, true},
    Layout{"resnext50_32x4d", {3, 4, 6, 3}, true, 32, 4},
    Layout{"resnext101_32x8d", {3, 4, 23, 3}, true, 32, 8},
    Layout{"wide_resnet50_2", {3, 4, 6, 3}, true, 1, 128},
    Layout{"wide_resnet101_2", {3, 4, 23, 3}, true, 1, 128},
};

constexpr std::int64_t kStemWidth = 64;

NodeId normalized(const Scope& scope, const std::string& conv_name, const std::string& norm_name,
                  op::Conv conv, NodeId x) {
  conv.init = op::Init::kaiming_fan_out;
  return scope.add(norm_name, op::BatchNorm{}, scope.add(conv_name, conv, x));
}

std::vector<op::Conv> branch_of(const Layout& layout, int stage, std::int64_t stride) {
  const std::int64_t width = kStemWidth << stage;
  if (!layout.bottlenecks) return {same_conv(width, 3, stride), same_conv(width, 3)};
  const std::int64_t inner = (layout.group_width << stage) * layout.groups;
  return {same_conv(inner, 1), same_conv(inner, 3, stride, layout.groups), same_conv(4 * width, 1)};
}

NodeId block(const Scope& scope, const std::vector<op::Conv>& branch, std::int64_t stride, NodeId input) {
  NodeId x = input;
  for (std::size_t i = 1; i <= branch.size(); ++i) {
    x = normalized(scope, fmt::format("conv{}", i), fmt::format("bn{}", i), branch[i - 1], x);
    if (i < branch.size()) x = scope.add(fmt::format("act{}", i), kRelu, x);
  }
  if (stride != 1 || scope.channels(input) != scope.channels(x))
    input = normalized(scope / "downsample", "0", "1", same_conv(scope.channels(x), 1, stride), input);
  return scope.add("relu", kRelu, scope.add("", op::Add{}, {x, input}));
}

NodeId build_resnet(const Layout& layout, const ClassCount& classes, const Scope& scope, NodeId x) {
  x = scope.add("relu", kRelu, normalized(scope, "conv1", "bn1", same_conv(kStemWidth, 7, 2), x));
  x = scope.add("maxpool", op::Pool{.kernel = {3, 3}, .stride = {2, 2}, .padding = {1, 1}}, x);
  for (int stage = 0; stage < std::ssize(layout.blocks); ++stage) {
    for (int i = 0; i < layout.blocks.at(stage); ++i) {
      const std::int64_t stride = stage > 0 && i == 0 ? 2 : 1;
      x = block(scope / fmt::format("layer{}.{}", stage + 1, i), branch_of(layout, stage, stride), stride, x);
    }
  }
  return scope.add("fc", op::Linear{classes.get(scope)}, global_pool(scope, "avgpool", "flatten", x));
}

struct Params {
  ClassCount classes;

  void describe(Schema& s) {
    classes.declare(s, "num_classes", "num_class");
    for (const char* key : {"pretrained", "weights"})
      s.refused(key, "nothing is downloaded; set model.pretrained_model_file");
  }
};

template <std::size_t Index>
struct ResNet : Params {
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    return build_resnet(kLayouts[Index], classes, scope, x);
  }
};

template <std::size_t... Index>
void register_layouts(Registry& registry, std::index_sequence<Index...> /*indices*/) {
  (registry.add<Network, NetworkOf<ResNet<Index>>>(
       fmt::format("torchvision_{}", kLayouts[Index].name),
       fmt::format("torchvision's and timm's {}, with their names for the weights.", kLayouts[Index].name)),
   ...);
}

}  // namespace

void register_torchvision(Registry& registry) {
  register_layouts(registry, std::make_index_sequence<kLayouts.size()>());
}

}  // namespace vega::networks
