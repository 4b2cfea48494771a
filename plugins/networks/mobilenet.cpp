// MobileNetV2, with torchvision's parameter names, and MobileNetV3, with Vega's.

#include <algorithm>

#include "plugins/networks/parts.hpp"

namespace vega::networks {
namespace {

constexpr op::Activation kHswish{op::Activation::Kind::hswish};
constexpr op::Dropout kDropout{0.2};
constexpr std::int64_t kRounding = 8;
constexpr double kMaxWidthFactor = 100;

/// The nearest multiple of `step`, or the next one if that would lose more than a tenth.
std::int64_t divisible(double width, std::int64_t step = kRounding) {
  const auto nearest = std::max(step, static_cast<std::int64_t>(width + (0.5 * step)) / step * step);
  return nearest < 0.9 * width ? nearest + step : nearest;
}

op::Conv conv(std::int64_t channels, std::int64_t kernel, std::int64_t stride = 1, std::int64_t groups = 1) {
  op::Conv result = same_conv(channels, kernel, stride, groups);
  result.init = op::Init::kaiming_fan_out;
  return result;
}

op::Linear linear(std::int64_t features, bool bias = true) {
  return {features, bias, op::Init::small_normal};
}

/// Adds a block's `input` to its `output` if the block keeps the width and has no stride.
NodeId with_shortcut(const Scope& block, NodeId input, NodeId output, std::int64_t stride) {
  const bool fits = stride == 1 && block.channels(input) == block.channels(output);
  return fits ? block.add("", op::Add{}, {input, output}) : output;
}

void declare_width_mult(Schema& s, double& width_mult) {
  s.field("width_mult", width_mult, "Scales the widths.").above(0).at_most(kMaxWidthFactor);
}

NodeId conv_norm_relu6(const Scope& scope, const op::Conv& layer, NodeId x) {
  return scope.add("2", kRelu6, scope.add("1", op::BatchNorm{}, scope.add("0", layer, x)));
}

struct V2Features {
  struct Stage {
    std::int64_t expansion, channels, repetitions, stride;
  };
  static constexpr std::int64_t kStemWidth = 32;

  std::vector<Stage> stages{{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                            {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};
  Shape kernels = Shape(stages.size(), 3);
  double width_mult = 1;
  std::int64_t round_nearest = kRounding;

  void declare(Schema& s) {
    declare_width_mult(s, width_mult);
    width_field(s, "round_nearest", round_nearest, "Widths are rounded to multiples of this.");
  }

  [[nodiscard]] std::int64_t scaled(std::int64_t width) const {
    return divisible(width * width_mult, round_nearest);
  }

  /// The outputs of the stem and of each block.
  [[nodiscard]] NodeIds features(const Scope& scope, const op::Conv& stem, NodeId input) const {
    if (kernels.size() != stages.size() ||
        std::ranges::any_of(kernels, [](auto size) { return size % 2 == 0; })) {
      throw ParameterError("kernels", "expected an odd size for each of the {} stages", stages.size());
    }
    NodeIds outputs{conv_norm_relu6(scope / 0, stem, input)};
    for (std::size_t i = 0; i < stages.size(); ++i) {
      for (int copy = 0; copy < stages[i].repetitions; ++copy) {
        const std::int64_t stride = copy == 0 ? stages[i].stride : 1;
        outputs.push_back(block(scope / std::ssize(outputs), stages[i], kernels[i], stride, outputs.back()));
      }
    }
    return outputs;
  }

  [[nodiscard]] NodeId block(const Scope& scope, const Stage& stage, std::int64_t kernel, std::int64_t stride,
                             NodeId input) const {
    const std::int64_t hidden = scope.channels(input) * stage.expansion;
    int position = 0;
    const auto next = [&] { return scope / "conv" / position++; };
    NodeId x = stage.expansion == 1 ? input : conv_norm_relu6(next(), conv(hidden, 1), input);
    x = conv_norm_relu6(next(), conv(hidden, kernel, stride, hidden), x);
    x = next().add("", conv(scaled(stage.channels), 1), x);
    return with_shortcut(scope, input, next().add("", op::BatchNorm{}, x), stride);
  }
};

struct MobileNetV2 : V2Features {
  ClassCount classes;
  std::int64_t first_stride = 1;
  std::int64_t last_channel = 1280;

  void describe(Schema& s) {
    classes.declare(s, "num_classes", "num_class");
    declare(s);
    s.field("first_stride", first_stride, "The stem's stride: 1 for small images, 2 for large.").at_least(1);
    width_field(s, "last_channel", last_channel, "The width before the classifier.");
    s.field("kernels", kernels, "The depthwise kernel size of each stage.").at_least(1);
    for (std::size_t i = 0; i < stages.size(); ++i) {
      const std::string channels = fmt::format("layer_{}.channels", i);
      const std::string repetitions = fmt::format("layer_{}.repetitions", i);
      width_field(s, channels, stages[i].channels, "The stage's width.").alias("desc." + channels);
      s.field(repetitions, stages[i].repetitions, "The stage's blocks.")
          .at_least(1)
          .at_most(kMaxRepeats)
          .alias("desc." + repetitions);
    }
  }

  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    const NodeIds blocks = features(scope / "features", conv(scaled(kStemWidth), 3, first_stride), x);
    const std::int64_t width = divisible(last_channel * std::max(1.0, width_mult), round_nearest);
    x = conv_norm_relu6(scope / "features" / std::ssize(blocks), conv(width, 1), blocks.back());
    x = scope.add("classifier.0", kDropout, global_pool(scope, "avgpool", "view", x));
    return scope.add("classifier.1", linear(classes.get(scope)), x);
  }
};

struct TorchvisionMobileNetV2 : MobileNetV2 {
  TorchvisionMobileNetV2() { first_stride = 2; }
};

struct MobileNetV2Tiny : V2Features {
  void describe(Schema& s) {
    declare(s);
    s.refused("load_path", "a network does not load weights; set model.pretrained_model_file");
  }

  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const {
    op::Conv stem = conv(scaled(kStemWidth), 3, 2);
    stem.padding = {0, 0};
    const NodeIds blocks = features(scope / "features", stem, only_input(inputs));
    return {blocks.at(3), blocks.at(6), blocks.at(13), blocks.at(17)};
  }
};

NodeId squeeze_and_excite(const Scope& scope, NodeId input) {
  const std::int64_t channels = scope.channels(input);
  const std::int64_t quarter = channels / 4;
  NodeId x =
      scope.add("fc.0", linear(divisible(quarter), false), global_pool(scope, "avg_pool", "view", input));
  x = scope.add("fc.2", linear(channels, false), scope.add("fc.1", kRelu, x));
  x = scope.add("fc.3", op::Activation{op::Activation::Kind::hsigmoid}, x);
  return scope.add("", op::Mul{}, {input, scope.add("gate", op::Reshape{{channels, 1, 1}}, x)});
}

struct MobileNetV3 {
  struct Row {
    std::int64_t kernel, hidden, channels, gated, hswish, stride;
  };

  std::vector<Row> rows;
  std::int64_t head_width = 0;
  ClassCount classes;
  InputWidth input;
  double width_mult = 1;
  std::int64_t feat_channels = 16;
  std::int64_t special_stride = 1;
  op::BatchNorm norm;
  Value cfgs;
  bool is_prune_mode = false;

  void describe(Schema& s) {
    classes.declare(s, "num_classes", "num_class");
    declare_width_mult(s, width_mult);
    input.declare(s, "input_channel");
    width_field(s, "feat_channels", feat_channels, "The stem's width.");
    s.field("special_stride", special_stride, "The stride of the stem and of the first built-in row.")
        .at_least(1);
    s.field("momentum", norm.momentum, "Of batch norm.").at_least(0).at_most(1);
    s.field("cfgs", cfgs,
            "Rows of [kernel, hidden, out, SE, Hswish, stride], in place of the built-in ones.");
    s.field("is_prune_mode", is_prune_mode, "Whether to leave widths unrounded.");
  }

  [[nodiscard]] std::vector<Row> chosen_rows() const {
    std::vector<Row> chosen;
    if (cfgs.is_null()) {
      chosen = rows;
      chosen.front().stride = special_stride;
    }
    for (const Value& entry : cfgs.as_list()) {
      const Shape row = Codec<Shape>::read(entry);
      const auto in_range = [](std::int64_t number) { return number >= 0 && number <= kMaxWidth; };
      if (row.size() != 6 || !std::ranges::all_of(row, in_range) || row[1] == 0 || row[2] == 0) {
        throw InputError(entry.origin(), "expected [kernel, hidden, out, SE, Hswish, stride], got {}", entry);
      }
      chosen.push_back({row[0], row[1], row[2], row[3], row[4], row[5]});
    }
    return chosen;
  }

  [[nodiscard]] std::int64_t rounded(double width) const {
    return is_prune_mode ? static_cast<std::int64_t>(width) : divisible(width);
  }

  [[nodiscard]] NodeId block(const Scope& scope, const Row& row, NodeId start) const {
    const Scope inner = scope / "ir_block";
    const op::Activation activation = row.hswish != 0 ? kHswish : kRelu;
    const std::int64_t hidden = rounded(row.hidden);
    NodeId x = inner.add("2", activation, inner.add("1", norm, inner.add("0", conv(hidden, 1), start)));
    x = inner.add("4", norm, inner.add("3", conv(hidden, row.kernel, row.stride, hidden), x));
    if (row.gated != 0) x = squeeze_and_excite(inner / 5, x);
    x = inner.add("7", conv(rounded(row.channels * width_mult), 1), inner.add("6", activation, x));
    return with_shortcut(scope, start, inner.add("8", norm, x), row.stride);
  }

  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    input.check(scope, x);
    const Scope stem = scope / "features.0";
    x = stem.add("conv2d", conv(rounded(feat_channels * width_mult), 3, special_stride), x);
    x = stem.add("act", kHswish, stem.add("batch_norm2d", norm, x));
    int position = 0;
    for (const Row& row : chosen_rows()) x = block(scope / "features" / ++position, row, x);
    const Scope head = scope / "classifier";
    x = head.add("1", linear(head_width), global_pool(scope, "avgpool", "classifier.0", x));
    return head.add("4", linear(classes.get(scope)), head.add("3", kDropout, head.add("2", kHswish, x)));
  }
};

struct MobileNetV3Small : MobileNetV3 {
  MobileNetV3Small() {
    head_width = 1024;
    rows = {{3, 16, 16, 1, 0, 1},  {3, 72, 24, 0, 0, 2},  {3, 88, 24, 0, 0, 1},  {5, 96, 40, 1, 1, 2},
            {5, 240, 40, 1, 1, 1}, {5, 240, 40, 1, 1, 1}, {5, 120, 48, 1, 1, 1}, {5, 144, 48, 1, 1, 1},
            {5, 288, 96, 1, 1, 2}, {5, 576, 96, 1, 1, 1}, {5, 576, 96, 1, 1, 1}};
  }
};

struct MobileNetV3Large : MobileNetV3 {
  MobileNetV3Large() {
    head_width = 1280;
    rows = {{3, 16, 16, 0, 0, 1},   {3, 64, 24, 0, 0, 1},   {3, 72, 24, 0, 0, 1},   {5, 72, 40, 1, 0, 2},
            {5, 120, 40, 1, 0, 1},  {5, 120, 40, 1, 0, 1},  {3, 240, 80, 0, 1, 2},  {3, 200, 80, 0, 1, 1},
            {3, 184, 80, 0, 1, 1},  {3, 184, 80, 0, 1, 1},  {3, 480, 112, 1, 1, 1}, {3, 672, 112, 1, 1, 1},
            {5, 672, 160, 1, 1, 2}, {5, 960, 160, 1, 1, 1}, {5, 960, 160, 1, 1, 1}};
  }
};

}  // namespace

void register_mobilenets(Registry& registry) {
  registry.add<Network, NetworkOf<MobileNetV2>>("MobileNetV2",
                                                "Inverted residual blocks, with a classifier.");
  registry.add<Network, NetworkOf<TorchvisionMobileNetV2>>("torchvision_mobilenet_v2",
                                                           "MobileNetV2 with the stem for large images.");
  registry.add<Network, BranchingNetworkOf<MobileNetV2Tiny>>(
      "MobileNetV2Tiny", "MobileNetV2's blocks without a classifier. It gives four feature maps.");
  registry.add<Network, NetworkOf<MobileNetV3Small>>("MobileNetV3Small", "The small MobileNetV3.");
  registry.add<Network, NetworkOf<MobileNetV3Large>>("MobileNetV3Large", "The large MobileNetV3.");
}

}  // namespace vega::networks
