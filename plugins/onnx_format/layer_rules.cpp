// The operators that become layers.

#include <algorithm>
#include <cmath>

#include "plugins/onnx_format/lifting.hpp"
#include "vega/backend.hpp"

namespace vega::onnx_format {
namespace {

using Kind = op::Activation::Kind;

const Flow& image(const Lifter& in) {
  require(in.flow().shape.size() == 3, "only images, with two spatial axes, are supported");
  return in.flow();
}

op::Extent extent(const Lifter& in, std::string_view attribute, const Shape& absent = {1, 1}) {
  const Shape sizes = in.integers(attribute, {}, absent);
  const auto is_sound = [](std::int64_t size) { return size > 0 && size <= Graph::kMaxValues; };
  require(sizes.size() == 2 && std::ranges::all_of(sizes, is_sound), "its {} must be two sizes", attribute);
  return {sizes[0], sizes[1]};
}

op::Extent padding(const Lifter& in, op::Extent kernel) {
  Shape pads = in.integers("pads", {}, {0, 0, 0, 0});
  require(pads.size() == 4, "its pads must be four sizes");
  if (const Value& mode = in.op().attributes["auto_pad"];
      mode.is_string() && mode.as_string().starts_with("SAME")) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::int64_t reach = extent(in, "dilations")[axis] * (kernel[axis] - 1);
      const std::int64_t total =
          std::max<std::int64_t>(reach - ((image(in).shape[axis + 1] - 1) % extent(in, "strides")[axis]), 0);
      pads[axis] = total / 2;
      pads[axis + 2] = total - (total / 2);
    }
  }
  require(pads[0] == pads[2] && pads[1] == pads[3], "padding that differs between sides is not supported");
  return {pads[0], pads[1]};
}

/// A constant as it is broadcast over samples of `shape`. It may differ only between channels.
Tensor per_channel(const Tensor& constant, const Shape& shape, float factor = 1) {
  const auto values = constant.as<float>();
  const std::int64_t channels = shape.empty() ? 1 : shape[0];
  const std::int64_t axis = std::ssize(constant.shape) - std::ssize(shape);
  const bool fits = values.size() == 1 || (!shape.empty() && axis >= 0 && constant.shape[axis] == channels &&
                                           std::ssize(values) == channels);
  require(constant.dtype == DType::f32 && axis <= 1 && fits,
          "a constant of {} is not supported; it may have one value, or one for each channel",
          to_string(constant.shape));
  Tensor result(DType::f32, {channels});
  for (std::int64_t i = 0; i < channels; ++i) result.as<float>()[i] = factor * values[i % values.size()];
  return result;
}

void convolution(Lifter& in) {
  const Tensor& weight = in.constant(1);
  require(weight.shape.size() == 4, "only convolutions over two spatial axes are supported");
  const op::Extent kernel = extent(in, "kernel_shape", {weight.shape[2], weight.shape[3]});
  const op::Conv conv{
      weight.shape[0],        kernel,   extent(in, "strides"), padding(in, kernel), extent(in, "dilations"),
      in.integer("group", 1), in.has(2)};
  in.give(in.add(conv, {image(in)}, {weight, conv.bias ? in.constant(2) : Tensor()}));
}

/// Gemm, or MatMul with the Add of its bias.
void linear(Lifter& in) {
  const Tensor& matrix = in.constant(1);
  require(matrix.shape.size() == 2 && in.flow().shape.size() == 1 && in.number("transA", 0) == 0,
          "only flat features times a matrix are supported");
  const bool transposed = in.number("transB", 0) != 0;
  const std::int64_t outputs = matrix.shape[transposed ? 0 : 1];
  const std::int64_t inputs = matrix.shape[transposed ? 1 : 0];
  require(inputs == in.flow().shape[0], "its matrix takes {} features, but gets {}", inputs,
          in.flow().shape[0]);
  Tensor weight = matrix;
  weight.shape = {outputs, inputs};
  if (!transposed) transpose_samples(matrix.as<float>(), weight.as<float>(), inputs, outputs);
  const auto alpha = static_cast<float>(in.number("alpha", 1));
  for (float& value : weight.as<float>()) value *= alpha;

  std::optional<Tensor> bias;
  if (in.has(2)) {
    bias = per_channel(in.constant(2), {outputs}, in.number("beta", 1));
  } else if (const Tensor* added = in.constant_named(in.partner_in("Add").value_or(""))) {
    bias = per_channel(*added, {outputs});
    in.absorb_reader();
  }
  in.give(in.add(op::Linear{outputs, bias.has_value()}, {in.flow()}, {weight, bias.value_or(Tensor())}));
}

void batch_norm(Lifter& in) {
  // ONNX's momentum weighs the old statistics, and PyTorch's the new ones.
  const op::BatchNorm norm{in.number("epsilon", 1e-5), 1 - in.number("momentum", 0.9)};
  in.give(in.add(norm, {in.flow()}, {in.constant(1), in.constant(2), in.constant(3), in.constant(4)}));
}

void pool(Lifter& in) {
  const op::Extent kernel = extent(in, "kernel_shape", {});
  require(extent(in, "dilations") == op::Extent{1, 1}, "dilated pooling is not supported");
  const op::Pool layer{in.op().type == "MaxPool" ? op::Pool::Kind::max : op::Pool::Kind::average, kernel,
                       extent(in, "strides"), padding(in, kernel), in.number("count_include_pad", 0) != 0};
  const Flow pooled = in.add(layer, {image(in)});
  for (std::size_t axis = 0; axis < 2 && in.number("ceil_mode", 0) != 0; ++axis) {
    const std::int64_t room = image(in).shape[axis + 1] + (2 * layer.padding[axis]) - kernel[axis];
    require(room % layer.stride[axis] == 0, "ceil_mode is not supported");
  }
  in.give(pooled);
}

void global_max(Lifter& in) {
  const op::Extent whole = {image(in).shape[1], image(in).shape[2]};
  in.give(in.add(op::Pool{op::Pool::Kind::max, whole, whole}, {in.flow()}));
}

void mean(Lifter& in) {
  Shape axes = in.integers("axes", 1, {2, 3});
  for (std::int64_t& axis : axes) axis += axis < 0 ? 4 : 0;
  const bool has_axes = in.op().type != "ReduceMean" || !in.integers("axes", 1).empty();
  require(has_axes && std::ranges::is_permutation(axes, Shape{2, 3}),
          "only the mean over height and width is supported");
  Flow pooled = in.add(op::AdaptiveAvgPool{}, {image(in)});
  if (in.number("keepdims", 1) == 0) pooled.shape.resize(1);
  in.give(pooled);
}

void activate(Lifter& in, Kind kind) { in.give(in.add(op::Activation{kind}, {in.flow()})); }

/// `x * gate(x)` is one layer.
void gate(Lifter& in, Kind alone, Kind times_input) {
  const bool fused = in.has(0) && in.partner_in("Mul") == in.op().inputs[0];
  if (fused) in.absorb_reader();
  activate(in, fused ? times_input : alone);
}

void hard_sigmoid(Lifter& in) {
  require(std::abs(in.number("alpha", 0.2) - (1.0 / 6)) < 1e-6 && in.number("beta", 0.5) == 0.5,
          "only PyTorch's, with alpha 1/6 and beta 0.5, is supported");
  gate(in, Kind::hsigmoid, Kind::hswish);
}

void clip(Lifter& in) {
  const auto bound = [&](std::size_t input, std::string_view attribute, double absent) -> double {
    return in.has(input) ? per_channel(in.constant(input), {1}).as<float>()[0] : in.number(attribute, absent);
  };
  const double low = bound(1, "min", -HUGE_VAL);
  const double high = bound(2, "max", HUGE_VAL);
  require(low == 0 && (high == 6 || high >= std::numeric_limits<float>::max()),
          "only ReLU and ReLU6 are supported, not the range {} to {}", low, high);
  activate(in, high == 6 ? Kind::relu6 : Kind::relu);
}

/// A LogSoftmax that ends a classifier changes no probability, so Softmax can stand for it there.
void softmax(Lifter& in) {
  constexpr int kFirstWithOneAxis = 13;
  const std::int64_t rank = std::ssize(in.flow().shape) + 1;
  const double axis = in.number("axis", in.opset() < kFirstWithOneAxis ? 1 : -1);
  require((axis == 1 || axis == 1.0 - rank) && (rank == 2 || in.opset() >= kFirstWithOneAxis),
          "only the softmax over channels is supported");
  require(in.op().type == "Softmax" || in.is_last(), "it is supported only as the last layer");
  in.give(in.add(op::Softmax{}, {in.flow()}));
}

/// Arithmetic with a constant, such as a normalisation of the input, becomes a depthwise 1x1 convolution.
void rescale(Lifter& in) {
  const std::string& type = in.op().type;
  const bool constant_first = in.is_constant(0);
  require(type != "Div" || !constant_first, "only division by a constant is supported");
  const Flow& x = in.flow(constant_first ? 1 : 0);
  const Tensor given = per_channel(in.constant(constant_first ? 0 : 1), x.shape);
  const std::int64_t channels = given.shape[0];
  Tensor scales(DType::f32, {channels, 1, 1, 1});
  Tensor shifts(DType::f32, {channels});
  for (std::int64_t i = 0; i < channels; ++i) {
    const float value = given.as<float>()[i];
    float& scale = scales.as<float>()[i];
    if (type == "Mul" || type == "Div") {
      scale = type == "Mul" ? value : 1 / value;
    } else {
      scale = type == "Sub" && constant_first ? -1 : 1;
      shifts.as<float>()[i] = type == "Sub" && !constant_first ? -value : value;
    }
  }
  const Flow as_image{x.node, x.shape.size() == 3 ? x.shape : Shape{channels, 1, 1}};
  const op::Conv conv{.out_channels = channels, .kernel = {1, 1}, .groups = channels, .bias = true};
  in.give(Flow{in.add(conv, {as_image}, {scales, shifts}).node, x.shape});
}

void arithmetic(Lifter& in) {
  if (in.op().inputs.size() == 2 && (in.is_constant(0) || in.is_constant(1))) return rescale(in);
  const std::string& type = in.op().type;
  require(type != "Sub" && type != "Div", "one of its inputs must be a constant");
  std::vector<Flow> inputs = in.flows();
  require(
      std::ranges::all_of(inputs, [&](const Flow& x) { return x.shape.size() == inputs[0].shape.size(); }),
      "its inputs must have as many axes as each other");
  if (inputs.size() == 1) return in.give(inputs[0]);
  if (type != "Mul") return in.give(in.add(op::Add{}, inputs));
  if (element_count(inputs[0].shape) < element_count(inputs[1].shape)) std::swap(inputs[0], inputs[1]);
  in.give(in.add(op::Mul{}, inputs));
}

void dropout(Lifter& in) {
  const double ratio = in.has(1) ? per_channel(in.constant(1), {1}).as<float>()[0] : in.number("ratio", 0.5);
  in.give(in.add(op::Dropout{ratio}, {in.flow()}));
}

}  // namespace

Rules layer_rules() {
  return {{"Add", arithmetic},
          {"AveragePool", pool},
          {"BatchNormalization", batch_norm},
          {"Clip", clip},
          {"Conv", convolution},
          {"Div", arithmetic},
          {"Dropout", dropout},
          {"Gemm", linear},
          {"GlobalAveragePool", mean},
          {"GlobalMaxPool", global_max},
          {"HardSigmoid", hard_sigmoid},
          {"HardSwish", [](Lifter& in) { activate(in, Kind::hswish); }},
          {"LeakyRelu",
           [](Lifter& in) {
             in.give(in.add(op::Activation{Kind::leaky_relu, in.number("alpha", 0.01)}, {in.flow()}));
           }},
          {"LogSoftmax", softmax},
          {"MatMul", linear},
          {"MaxPool", pool},
          {"Mul", arithmetic},
          {"ReduceMean", mean},
          {"Relu", [](Lifter& in) { activate(in, Kind::relu); }},
          {"Sigmoid", [](Lifter& in) { gate(in, Kind::sigmoid, Kind::silu); }},
          {"Softmax", softmax},
          {"Sub", arithmetic},
          {"Sum", arithmetic},
          {"Tanh", [](Lifter& in) { activate(in, Kind::tanh); }}};
}

}  // namespace vega::onnx_format
