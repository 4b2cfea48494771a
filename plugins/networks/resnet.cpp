// The ResNet family, with Vega's parameter names.

#include <algorithm>

#include "plugins/networks/parts.hpp"
#include "plugins/networks/resnet_depths.hpp"

namespace vega::networks {
namespace {

constexpr std::int64_t kBaseWidth = 64;

NodeId conv_norm(const Scope& scope, std::string_view conv_name, const op::Conv& conv,
                 std::string_view norm_name, NodeId x) {
  return scope.add(norm_name, op::BatchNorm{}, scope.add(conv_name, conv, x));
}

struct Block {
  InputWidth input;
  std::int64_t outchannel = 0;
  std::int64_t stride = 1;

  void declare(Schema& s) {
    input.declare(s, "inchannel");
    width_field(s, "outchannel", outchannel, "The block's width.").required();
    s.field("stride", stride, "Shrinks height and width by this.").at_least(1);
  }

  /// Adds the shortcut from `x` to the `branch`, through a projection if their shapes call for one.
  [[nodiscard]] NodeId finish(const Scope& scope, NodeId x, NodeId branch, std::string_view relu) const {
    input.check(scope, x);
    if (stride != 1 || scope.channels(x) != scope.channels(branch)) {
      x = conv_norm(scope / "block.1", "conv1", same_conv(scope.channels(branch), 1, stride), "batch", x);
    }
    return scope.add(relu, kRelu, scope.add("block", op::Add{}, {branch, x}));
  }
};

struct GroupedBlock : Block {
  std::int64_t groups = 1;
  std::int64_t base_width = kBaseWidth;

  void describe(Schema& s) {
    declare(s);
    width_field(s, "groups", groups, "Groups of the 3x3 convolutions.");
    width_field(s, "base_width", base_width, "Scales a bottleneck's inner width, in 64ths for each group.");
  }
};

struct BasicBlock : GroupedBlock {
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    const Scope branch = scope / "block.0";
    NodeId y = conv_norm(branch, "conv", same_conv(outchannel, 3, stride, groups), "batch", x);
    y = conv_norm(branch, "conv2", same_conv(outchannel, 3, 1, groups), "batch2",
                  branch.add("relu", kRelu, y));
    return finish(scope, x, y, "relu");
  }
};

struct BottleneckBlock : GroupedBlock {
  static constexpr std::int64_t kExpansion = 4;

  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    const Scope branch = scope / "block.0";
    const std::int64_t inner = outchannel * base_width / kBaseWidth * groups;
    NodeId y = conv_norm(branch, "conv1", same_conv(inner, 1), "batch1", x);
    y = conv_norm(branch, "conv2", same_conv(inner, 3, stride, groups), "batch2",
                  branch.add("relu1", kRelu, y));
    y = conv_norm(branch, "conv3", same_conv(outchannel * kExpansion, 1), "batch3",
                  branch.add("relu2", kRelu, y));
    return finish(scope, x, y, "relu");
  }
};

struct PruneBasicBlock : Block {
  std::int64_t innerchannel = 0;

  void describe(Schema& s) {
    declare(s);
    width_field(s, "innerchannel", innerchannel, "The width between the two convolutions.").required();
  }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    const Scope branch = scope / "block.0";
    NodeId y = conv_norm(branch, "conv1", same_conv(innerchannel, 3, stride), "bn1", x);
    y = conv_norm(branch, "conv2", same_conv(outchannel, 3), "bn2", branch.add("relu", kRelu, y));
    return finish(scope, x, branch.add("relu2", kRelu, y), "relu3");
  }
};

using Flags = std::vector<int>;

/// The stem and the blocks.
struct Backbone {
  static constexpr int kStages = 4;
  static constexpr int kLeastBottleneckDepth = 50;

  int depth = 18;
  std::int64_t base_channel = kBaseWidth;
  int stages = kStages;
  bool small_input = true;
  Flags doublechannel;
  Flags downsample;
  Shape inner_widths;
  Shape stage_widths;
  const char* depth_name = "";

  void declare(Schema& s, const char* depth_key, const char* stages_key) {
    depth_name = depth_key;
    s.field(depth_key, depth, "18, 20 or 34 for basic blocks; 50, 101 or 152 for bottlenecks.");
    width_field(s, "base_channel", base_channel, "The width of the stem and the first stage.");
    s.field(stages_key, stages, "How many of the four stages to build.").at_least(1).at_most(kStages);
    s.field("small_input", small_input, "A 3x3 stem. Otherwise a 7x7 one with pooling, for large images.");
    s.field("doublechannel", doublechannel, "For each block, 1 to double the width.").at_least(0).at_most(1);
    s.field("downsample", downsample, "For each block, 1 for a stride of 2.").at_least(0).at_most(1);
  }

  /// For each block, 1 if it starts a stage other than the first.
  [[nodiscard]] Flags stage_starts() const {
    const auto counts = kResNetBlocks.find(depth);
    if (counts == kResNetBlocks.end()) {
      throw ParameterError(depth_name, "the depth must be 18, 20, 34, 50, 101 or 152, got {}", depth);
    }
    Flags starts;
    for (int stage = 0; stage < stages; ++stage) {
      for (int i = 0; i < counts->second.at(stage); ++i) starts.push_back(stage > 0 && i == 0 ? 1 : 0);
    }
    return starts;
  }

  void check_lengths(const Flags& strides, const Flags& doubles) const {
    if (doubles.size() != strides.size()) {
      throw ParameterError(doublechannel.empty() ? "downsample" : "doublechannel",
                           "doublechannel and downsample need an entry for each block, but have {} and {}",
                           doubles.size(), strides.size());
    }
    if (stage_widths.empty() && inner_widths.empty()) return;
    if (inner_widths.size() != strides.size()) {
      throw ParameterError("chn", "chn needs a width for each of the {} blocks", strides.size());
    }
    if (const auto count = std::ranges::count(doubles, 1) + 1; std::ssize(stage_widths) != count) {
      throw ParameterError("chn_node", "chn_node needs a width for each of the {} stages", count);
    }
  }

  [[nodiscard]] NodeId stem(const Scope& scope, NodeId x) const {
    if (small_input)
      return scope.add("relu", kRelu, conv_norm(scope, "conv", same_conv(base_channel, 3), "bn", x));
    x = scope.add("relu", kRelu, conv_norm(scope, "conv", same_conv(base_channel, 7, 2), "batch", x));
    return scope.add("maxpool2d", op::Pool{.kernel = {3, 3}, .stride = {2, 2}, .padding = {1, 1}}, x);
  }

  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    const Flags starts = stage_starts();
    const Flags& strides = downsample.empty() ? starts : downsample;
    const Flags& doubles = doublechannel.empty() ? starts : doublechannel;
    check_lengths(strides, doubles);
    x = stem(scope / "init_block", x);
    for (std::size_t i = 0, stage = 0; i < strides.size(); ++i) {
      stage += doubles[i];
      const Block block{.outchannel = stage_widths.empty() ? base_channel << stage : stage_widths[stage],
                        .stride = strides[i] + 1};
      const auto named = [&](std::string_view type) { return scope / fmt::format("layers.{}{}", type, i); };
      if (!stage_widths.empty()) {
        x = PruneBasicBlock{block, inner_widths[i]}.build(named("PruneBasicBlock"), x);
      } else if (depth >= kLeastBottleneckDepth) {
        x = BottleneckBlock{{block}}.build(named("BottleneckBlock"), x);
      } else {
        x = BasicBlock{{block}}.build(named("BasicBlock"), x);
      }
    }
    return x;
  }
};

struct ResNetGeneral : Backbone {
  ResNetGeneral() { depth = kLeastBottleneckDepth; }
  void describe(Schema& s) {
    declare(s, "base_depth", "stage");
    width_field(s, "chn", inner_widths, "With chn_node: the inner width of each block.");
    width_field(s, "chn_node", stage_widths, "With chn: the width of each stage.");
  }
};

struct ResNet {
  Backbone backbone;
  ClassCount classes;
  InputWidth features;

  void describe(Schema& s) {
    backbone.declare(s, "depth", "stages");
    classes.declare(s, "num_class", "num_classes");
    features.declare(s, "out_plane");
  }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    x = global_pool(scope, "adaptiveAvgPool2d", "view", backbone.build(scope / "backbone", x));
    features.check(scope, x);
    return scope.add("head", op::Linear{classes.get(scope)}, x);
  }
};

struct LinearClassificationHead {
  InputWidth input;
  ClassCount classes;

  void describe(Schema& s) {
    input.declare(s, "base_channel");
    classes.declare(s, "num_classes", "num_class");
  }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    input.check(scope, x);
    return scope.add("linear", op::Linear{classes.get(scope)}, global_pool(scope, "avgpool", "view", x));
  }
};

}  // namespace

void register_resnets(Registry& registry) {
  registry.add<Network, NetworkOf<ResNet>>("ResNet", "A residual network with its classifier.");
  registry.add<Network, NetworkOf<ResNetGeneral>>("ResNetGeneral",
                                                  "A residual network without a classifier.");
  registry.add<Network, NetworkOf<LinearClassificationHead>>("LinearClassificationHead",
                                                             "Global average pooling and a linear layer.");
  registry.add<Network, NetworkOf<BasicBlock>>("BasicBlock", "Two 3x3 convolutions beside a shortcut.");
  registry.add<Network, NetworkOf<BottleneckBlock>>(
      "BottleneckBlock", "1x1, 3x3 and 1x1 convolutions beside a shortcut. It gives four times its width.");
  registry.add<Network, NetworkOf<PruneBasicBlock>>("PruneBasicBlock",
                                                    "A basic block with an inner width of its own.");
}

}  // namespace vega::networks
