// The shape, weights and cost of each primitive.

#include "graph/rules.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "vega/operation.hpp"

namespace vega {
namespace {

using Shapes = std::vector<Shape>;

/// So that the sum over a whole graph cannot overflow.
constexpr std::int64_t kMaxNodeCost = std::numeric_limits<std::int64_t>::max() / Graph::kMaxNodes;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

void check_size(std::string_view what, std::int64_t size, std::int64_t least = 1) {
  require(size >= least && size <= Graph::kMaxValues, "needs {} between {} and {}, got {}", what, least,
          Graph::kMaxValues, size);
}

void check_shape(std::string_view what, const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    require(size > 0, "would have an empty {} of {}", what, to_string(shape));
    require(size <= Graph::kMaxValues / count, "is too large: its {} of {} has more than {} values", what,
            to_string(shape), Graph::kMaxValues);
    count *= size;
  }
}

const Shape& only(const Shapes& inputs) {
  require(inputs.size() == 1, "takes one input, got {}", inputs.size());
  return inputs.front();
}

const Shape& image(const Shapes& inputs) {
  require(only(inputs).size() == 3, "takes an image (channels x height x width), got {}",
          to_string(inputs.front()));
  return inputs.front();
}

const Shape& image_or_flat(const Shapes& inputs) {
  require(only(inputs).size() == 1 || inputs.front().size() == 3, "takes an image or flat features, got {}",
          to_string(inputs.front()));
  return inputs.front();
}

/// The shape of an image after a window has slid over it.
Shape slide(Shape shape, op::Extent kernel, op::Extent stride, op::Extent padding, op::Extent dilation) {
  const Shape input = shape;
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    check_size("a kernel size", kernel[axis]);
    check_size("a stride", stride[axis]);
    check_size("a padding", padding[axis], 0);
    check_size("a dilation", dilation[axis]);
    const std::int64_t room =
        input[axis + 1] + (2 * padding[axis]) - (dilation[axis] * (kernel[axis] - 1)) - 1;
    require(room >= 0, "has a {}x{} kernel that does not fit its input of {}", kernel[0], kernel[1],
            to_string(input));
    shape[axis + 1] = (room / stride[axis]) + 1;
  }
  return shape;
}

/// A layer in which each output value is a weighted sum.
Inferred weighted_sums(const Shape& output, const Shape& weight, bool bias) {
  check_shape("output", output);
  check_shape("weight", weight);
  Inferred result{output, {{"weight", weight}}, element_count(output) * (element_count(weight) / weight[0])};
  if (bias) result.weights.push_back({"bias", {weight[0]}});
  return result;
}

Inferred normalization(const Shape& input, double eps, bool affine) {
  require(eps > 0 && std::isfinite(eps), "needs an eps above 0, got {}", eps);
  if (!affine) return {input};
  return {input, {{"weight", {input[0]}}, {"bias", {input[0]}}}};
}

Inferred rule(const op::Input& input, const Shapes& inputs) {
  require(inputs.empty(), "is an input of the model, so it takes none");
  return {input.shape};
}

Inferred rule(const op::Conv& conv, const Shapes& inputs) {
  Shape output = slide(image(inputs), conv.kernel, conv.stride, conv.padding, conv.dilation);
  const std::int64_t in_channels = std::exchange(output[0], conv.out_channels);
  check_size("out_channels", conv.out_channels);
  check_size("groups", conv.groups);
  require(in_channels % conv.groups == 0 && conv.out_channels % conv.groups == 0,
          "cannot split {} input and {} output channels into {} groups", in_channels, conv.out_channels,
          conv.groups);
  return weighted_sums(output, {conv.out_channels, in_channels / conv.groups, conv.kernel[0], conv.kernel[1]},
                       conv.bias);
}

Inferred rule(const op::Linear& linear, const Shapes& inputs) {
  const Shape& input = only(inputs);
  require(input.size() == 1, "takes flat features, got {}; flatten them first", to_string(input));
  check_size("out_features", linear.out_features);
  return weighted_sums({linear.out_features}, {linear.out_features, input[0]}, linear.bias);
}

Inferred rule(const op::BatchNorm& norm, const Shapes& inputs) {
  require(norm.momentum >= 0 && norm.momentum <= 1, "needs a momentum between 0 and 1, got {}",
          norm.momentum);
  Inferred result = normalization(image_or_flat(inputs), norm.eps, norm.affine);
  result.weights.push_back({"running_mean", {result.shape[0]}, false});
  result.weights.push_back({"running_var", {result.shape[0]}, false});
  return result;
}

Inferred rule(const op::GroupNorm& norm, const Shapes& inputs) {
  const Shape& input = image_or_flat(inputs);
  check_size("groups", norm.groups);
  require(input[0] % norm.groups == 0, "cannot split {} channels into {} groups", input[0], norm.groups);
  return normalization(input, norm.eps, norm.affine);
}

Inferred rule(const op::Pool& pool, const Shapes& inputs) {
  Shape output = slide(image(inputs), pool.kernel, pool.stride, pool.padding, {1, 1});
  require(pool.padding[0] <= pool.kernel[0] / 2 && pool.padding[1] <= pool.kernel[1] / 2,
          "may pad by at most half of its {}x{} kernel", pool.kernel[0], pool.kernel[1]);
  return {std::move(output)};
}

Inferred rule(const op::AdaptiveAvgPool& pool, const Shapes& inputs) {
  return {{image(inputs)[0], pool.size[0], pool.size[1]}};
}

Inferred rule(const op::Activation& activation, const Shapes& inputs) {
  require(std::isfinite(activation.negative_slope), "needs a finite negative_slope");
  return {only(inputs)};
}

Inferred rule(const op::Softmax& /*softmax*/, const Shapes& inputs) { return {image_or_flat(inputs)}; }

Inferred rule(const op::Dropout& dropout, const Shapes& inputs) {
  require(dropout.probability >= 0 && dropout.probability < 1,
          "needs a probability of at least 0 and below 1, got {}", dropout.probability);
  return {only(inputs)};
}

Inferred rule(const op::Reshape& reshape, const Shapes& inputs) {
  check_shape("output", reshape.shape);
  require(reshape.shape.size() == 1 || reshape.shape.size() == 3,
          "can give an image or flat features, but not {}", to_string(reshape.shape));
  require(element_count(only(inputs)) == element_count(reshape.shape), "cannot reshape {} into {}",
          to_string(inputs.front()), to_string(reshape.shape));
  return {reshape.shape};
}

Inferred rule(const op::Add& /*add*/, const Shapes& inputs) {
  require(inputs.size() >= 2, "adds two or more inputs, got {}", inputs.size());
  for (const Shape& input : inputs) {
    require(input == inputs.front(), "cannot add {} and {}", to_string(inputs.front()), to_string(input));
  }
  return {inputs.front()};
}

Inferred rule(const op::Mul& /*mul*/, const Shapes& inputs) {
  require(inputs.size() == 2, "multiplies two inputs, got {}", inputs.size());
  const bool gated = inputs[0].size() == 3 && inputs[1] == Shape{inputs[0][0], 1, 1};
  require(gated || inputs[0] == inputs[1], "cannot multiply {} by {}", to_string(inputs[0]),
          to_string(inputs[1]));
  return {inputs[0]};
}

Inferred rule(const op::Concat& /*concat*/, const Shapes& inputs) {
  require(!inputs.empty(), "has nothing to concatenate");
  Shape output = image_or_flat({inputs.front()});
  output[0] = 0;
  for (const Shape& input : inputs) {
    require(std::equal(input.begin() + 1, input.end(), output.begin() + 1, output.end()),
            "cannot concatenate the channels of {} and {}", to_string(inputs.front()), to_string(input));
    output[0] += input[0];
  }
  return {output};
}

Inferred rule(const op::Zero& zero, const Shapes& inputs) {
  if (zero.stride == 1) return {only(inputs)};
  return {slide(image(inputs), {1, 1}, {zero.stride, zero.stride}, {0, 0}, {1, 1})};
}

Inferred rule(const op::Embedding& embedding, const Shapes& inputs) {
  require(only(inputs).size() == 1, "takes a flat list of codes, got {}", to_string(inputs.front()));
  check_size("codes", embedding.codes);
  check_size("width", embedding.width);
  return {{inputs.front()[0] * embedding.width}, {{"weight", {embedding.codes, embedding.width}}}};
}

Inferred rule(const op::Affine& affine, const Shapes& inputs) {
  check_size("rows", affine.rows);
  const Shape& input = only(inputs);
  const Shape output{input[0], affine.rows, 1};
  require(input.size() == 1 || input == output, "takes flat features or {}, got {}", to_string(output),
          to_string(input));
  return {output, {{"weight", {input[0], affine.rows}}, {"bias", {input[0], affine.rows}}}};
}

Inferred rule(const op::Custom& custom, const Shapes& inputs) {
  if (!custom.operation) throw std::logic_error("the operation " + custom.type + " has not been created");
  const Operation& operation = *custom.operation;
  return {operation.output_shape(inputs), operation.weights(inputs), operation.multiply_accumulates(inputs)};
}

}  // namespace

Inferred infer(const Primitive& op, const std::vector<Shape>& inputs) {
  Inferred result = std::visit([&](const auto& primitive) { return rule(primitive, inputs); }, op);
  require(!result.shape.empty(), "has an output without dimensions");
  check_shape("output", result.shape);
  for (const WeightSpec& weight : result.weights) check_shape(weight.name, weight.shape);
  require(result.multiply_accumulates >= 0 && result.multiply_accumulates <= kMaxNodeCost,
          "is too large: it takes {} multiply-accumulates for one sample", result.multiply_accumulates);
  return result;
}

Operation::~Operation() = default;
std::vector<WeightSpec> Operation::weights(const Shapes& /*inputs*/) const { return {}; }
void Operation::initialize(std::size_t /*index*/, Tensor& /*weight*/, Rng& /*rng*/) const {}
std::int64_t Operation::multiply_accumulates(const Shapes& /*inputs*/) const { return 0; }

}  // namespace vega
