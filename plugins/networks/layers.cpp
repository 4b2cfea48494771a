// Vega's operations.

#include <algorithm>

#include "plugins/networks/parts.hpp"

namespace vega::networks {
namespace {

using ActivationKind = op::Activation::Kind;

/// What the convolutions have in common.
struct ConvSpec {
  InputWidth input;
  op::Conv conv;
  Value padding = 0;

  void declare(Schema& s, const char* in_name, const char* out_name) {
    input.declare(s, in_name);
    width_field(s, out_name, conv.out_channels, "Output channels.").required();
    s.field("kernel_size", conv.kernel, "The size of the kernel.").at_least(1);
    s.field("stride", conv.stride, "The step between windows.").at_least(1);
    s.field("padding", padding, "Zeros on each side: a number, a pair, or any word for half the kernel.");
  }

  void declare_groups(Schema& s) { s.field("groups", conv.groups, "Separate sets of channels.").at_least(1); }

  void declare_layer(Schema& s) {
    declare(s, "in_channels", "out_channels");
    s.field("dilation", conv.dilation, "The step between the kernel's points.").at_least(1);
    s.field("bias", conv.bias, "Whether to add a bias.");
    s.ignored({"padding_mode", "separable", "depthwise"});
  }

  [[nodiscard]] op::Conv lowered(const Scope& scope, NodeId x) const {
    input.check(scope, x);
    op::Conv padded = conv;
    padded.padding = padding.is_string() ? op::Extent{conv.kernel[0] / 2, conv.kernel[1] / 2}
                                         : Codec<op::Extent>::read(padding);
    return padded;
  }
};

struct Conv2d : ConvSpec {
  void describe(Schema& s) {
    declare_layer(s);
    declare_groups(s);
  }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    return scope.add("", lowered(scope, x), x);
  }
};

struct SeparableConv2d : ConvSpec {
  void describe(Schema& s) { declare_layer(s); }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    op::Conv depthwise = lowered(scope, x);
    depthwise.out_channels = depthwise.groups = scope.channels(x);
    const op::Conv pointwise{.out_channels = conv.out_channels, .kernel = {1, 1}, .bias = conv.bias};
    return scope.add("conv2", pointwise, scope.add("conv1", depthwise, x));
  }
};

struct ConvBnRelu : ConvSpec {
  op::BatchNorm norm;
  bool use_relu6 = false;
  bool has_bn = true;
  bool has_relu = true;

  void describe(Schema& s) {
    declare(s, "C_in", "C_out");
    declare_groups(s);
    s.field("affine", norm.affine, "Whether batch norm learns a scale and a shift.");
    s.field("use_relu6", use_relu6, "Whether to use ReLU6 in place of ReLU.");
    s.field("has_bn", has_bn, "Whether batch norm follows the convolution.");
    s.field("has_relu", has_relu, "Whether an activation comes last.");
  }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    x = scope.add("0", lowered(scope, x), x);
    if (has_bn) x = scope.add("1", norm, x);
    return has_relu ? scope.add("2", use_relu6 ? kRelu6 : kRelu, x) : x;
  }
};

struct Linear {
  InputWidth input;
  OptionalWidth out_features;
  bool use_bias = true;
  std::string activation;

  void describe(Schema& s) {
    input.declare(s, "in_features");
    width_field(s, "out_features", out_features, "Output features. By default, as the data needs.");
    s.field("use_bias", use_bias, "Whether to add a bias.").alias("bias");
    s.field("activation", activation, "What to apply to the result.").one_of({"softmax"});
  }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    if (scope.shape(x).size() == 1) input.check(scope, x);
    x = scope.add("", op::Linear{scope.output_width(out_features, "out_features"), use_bias}, x);
    return activation.empty() ? x : scope.add("softmax", op::Softmax{}, x);
  }
};

/// A layer that is one primitive.
template <class Op>
struct Single {
  Op op;
  InputWidth input;

  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    input.check(scope, x);
    return scope.add("", op, x);
  }
};

template <class Norm>
void declare_norm(Schema& s, Norm& norm) {
  s.field("eps", norm.eps, "Added to the variance.").above(0);
  s.field("affine", norm.affine, "Whether to learn a scale and a shift.");
}

void declare_inplace(Schema& s, bool& inplace) {
  s.field("inplace", inplace, "Changes no result: the engine decides what runs in place.");
}

struct BatchNorm2d : Single<op::BatchNorm> {
  void describe(Schema& s) {
    input.declare(s, "num_features");
    s.field("momentum", op.momentum, "A batch's share in the running statistics.").at_least(0).at_most(1);
    declare_norm(s, op);
  }
};

struct GroupNorm : Single<op::GroupNorm> {
  void describe(Schema& s) {
    s.field("num_groups", op.groups, "Sets of channels that are normalised together.").at_least(1).required();
    input.declare(s, "num_channels");
    declare_norm(s, op);
  }
};

template <op::Pool::Kind kKind>
struct Pool2d : Single<op::Pool> {
  Pool2d() { op = {.kind = kKind, .stride = {1, 1}}; }
  void describe(Schema& s) {
    s.field("kernel_size", op.kernel, "The size of the window.").at_least(1).required();
    s.field("stride", op.stride, "The step between windows.").at_least(1);
    s.field("padding", op.padding, "Added on each side.").at_least(0);
    if (kKind == op::Pool::Kind::max) return;
    s.field("count_include_pad", op.count_include_pad, "Whether padding counts in the mean.");
  }
};

template <ActivationKind kKind>
struct Activation : Single<op::Activation> {
  bool inplace = false;

  Activation() { op.kind = kKind; }
  void describe(Schema& s) {
    if (kKind == ActivationKind::leaky_relu)
      s.field("negative_slope", op.negative_slope, "The slope below 0.");
    declare_inplace(s, inplace);
  }
};

struct Dropout : Single<op::Dropout> {
  bool inplace = false;

  void describe(Schema& s) {
    s.field("prob", op.probability, "The share of values dropped in training.").at_least(0).below(1);
    declare_inplace(s, inplace);
  }
};

struct Zero : Single<op::Zero> {
  void describe(Schema& s) { s.field("stride", op.stride, "Shrinks height and width by this.").at_least(1); }
};

struct Softmax : Single<op::Softmax> {
  static void describe(Schema& /*s*/) {}
};

struct AdaptiveAvgPool2d {
  op::AdaptiveAvgPool pool;

  void describe(Schema& s) {
    s.field("output_size", pool.size, "The result's height and width.").at_least(1);
  }
  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const {
    return {scope.add("", pool, inputs.size() > 1 ? inputs.front() : only_input(inputs))};
  }
};

struct View {
  Shape size;

  void describe(Schema& s) {
    s.field("size", size, "The batch size, which is not read, then a sample's shape. By default, flat.")
        .at_least(-1)
        .alias("shape");
  }
  [[nodiscard]] NodeId build(const Scope& scope, NodeId x) const {
    if (size.empty()) return scope.flatten("", x);
    if (size.size() == 1) throw ParameterError("size", "expected the batch size, then a sample's shape");
    Shape shape(size.begin() + 1, size.end());
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
      std::int64_t rest = element_count(scope.shape(x));
      for (const std::int64_t known : shape) rest /= std::max<std::int64_t>(known, 1);
      *open = rest;
    }
    return shape == scope.shape(x) ? x : scope.add("", op::Reshape{shape}, x);
  }
};

struct Flatten {
  int start_dim = 0;

  void describe(Schema& s) {
    s.field("start_dim", start_dim, "With either value, samples stay apart.").at_least(0).at_most(1);
  }
  static NodeId build(const Scope& scope, NodeId x) { return scope.flatten("", x); }
};

class Identity final : public Network {
 public:
  [[nodiscard]] NodeIds build(const Scope& /*scope*/, const NodeIds& inputs) const override { return inputs; }
};

template <ActivationKind kKind>
void add_activation(Registry& registry, const std::string& name, const std::string& help) {
  registry.add<Network, NetworkOf<Activation<kKind>>>(name, help);
}

}  // namespace

void register_layers(Registry& registry) {
  registry.add<Network, NetworkOf<Conv2d>>("Conv2d", "A convolution.");
  registry.add<Network, NetworkOf<SeparableConv2d>>("SeparableConv2d",
                                                    "A depthwise, then a 1x1 convolution.");
  registry.add<Network, NetworkOf<ConvBnRelu>>("ConvBnRelu", "A convolution, batch norm and ReLU.");
  registry.add<Network, NetworkOf<Linear>>("Linear", "A fully connected layer.");
  registry.add<Network, NetworkOf<BatchNorm2d>>("BatchNorm2d", "Batch norm, on images or flat features.",
                                                {"BatchNorm1d"});
  registry.add<Network, NetworkOf<GroupNorm>>("GroupNorm", "Group norm.");
  registry.add<Network, NetworkOf<Pool2d<op::Pool::Kind::max>>>("MaxPool2d", "The maximum of each window.");
  registry.add<Network, NetworkOf<Pool2d<op::Pool::Kind::average>>>("AvgPool2d", "The mean of each window.");
  registry.add<Network, BranchingNetworkOf<AdaptiveAvgPool2d>>(
      "AdaptiveAvgPool2d", "Averages down to a given size. Of several inputs it takes the first.");
  add_activation<ActivationKind::relu>(registry, "Relu", "max(x, 0).");
  add_activation<ActivationKind::relu6>(registry, "Relu6", "min(max(x, 0), 6).");
  add_activation<ActivationKind::leaky_relu>(registry, "LeakyReLU", "ReLU with a small slope below 0.");
  add_activation<ActivationKind::hsigmoid>(registry, "Hsigmoid", "relu6(x + 3) / 6.");
  add_activation<ActivationKind::hswish>(registry, "Hswish", "x times relu6(x + 3) / 6.");
  add_activation<ActivationKind::sigmoid>(registry, "Sigmoid", "1 / (1 + exp(-x)).");
  add_activation<ActivationKind::silu>(registry, "SiLU", "x times sigmoid(x).");
  add_activation<ActivationKind::tanh>(registry, "Tanh", "The hyperbolic tangent.");
  registry.add<Network, NetworkOf<Softmax>>("Softmax", "Softmax over channels.");
  registry.add<Network, NetworkOf<Dropout>>("Dropout", "Zeroes values at random in training.");
  registry.add<Network, NetworkOf<View>>("View", "Reshapes each sample.", {"Reshape"});
  registry.add<Network, NetworkOf<Flatten>>("Flatten", "Flattens each sample.");
  registry.add<Network, NetworkOf<Zero>>("Zero", "Zeros in the shape of the input.");
  registry.add<Network, Identity>("Identity", "Passes its input on.");
}

}  // namespace vega::networks
