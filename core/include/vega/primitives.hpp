#pragma once

// The operations that networks lower to. They mean what their PyTorch namesakes do.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>

#include "vega/tensor.hpp"
#include "vega/value.hpp"

namespace vega {

class Operation;

namespace op {

/// Height, then width.
using Extent = std::array<std::int64_t, 2>;

/// How fresh weights are drawn: as PyTorch's layers do, or one of torchvision's two ways (with zero biases).
enum class Init : std::uint8_t { standard, kaiming_fan_out, small_normal };

struct Input {
  DType dtype = DType::f32;
  Shape shape;
};
struct Conv {
  std::int64_t out_channels = 0;
  Extent kernel{3, 3};
  Extent stride{1, 1};
  Extent padding{0, 0};
  Extent dilation{1, 1};
  std::int64_t groups = 1;
  bool bias = false;
  Init init = Init::standard;
};
/// On a flat input.
struct Linear {
  std::int64_t out_features = 0;
  bool bias = true;
  Init init = Init::standard;
};
/// On images or flat features.
struct BatchNorm {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = true;
};
struct GroupNorm {
  std::int64_t groups = 1;
  double eps = 1e-5;
  bool affine = true;
};
struct Pool {
  enum class Kind : std::uint8_t { max, average };
  Kind kind = Kind::max;
  Extent kernel{2, 2};
  Extent stride{2, 2};
  Extent padding{0, 0};
  bool count_include_pad = true;
};
struct AdaptiveAvgPool {
  Extent size{1, 1};
  /// Marks the input's rows as the predictions of an ensemble's members. If their mean is the model's output,
  /// each is trained by its own loss. It computes the same.
  bool of_members = false;
};
struct Activation {
  enum class Kind : std::uint8_t { relu, relu6, leaky_relu, hswish, hsigmoid, sigmoid, tanh, silu };
  Kind kind = Kind::relu;
  double negative_slope = 0.01;
};
/// Over channels.
struct Softmax {};
struct Dropout {
  double probability = 0.5;
};
/// Elements keep PyTorch's order (channel, row, column), whatever the layout in memory.
struct Reshape {
  Shape shape;
};
/// The sum of two or more inputs of one shape.
struct Add {};
/// The first input times the second, which has the same shape or is a gate of channels x 1 x 1.
struct Mul {};
/// Along channels.
struct Concat {};
/// Zeros, in the shape that taking every `stride`-th row and column would give.
struct Zero {
  std::int64_t stride = 1;
};
/// Looks up each of a flat input's integers in a weight of `codes` x `width`, and joins the rows that it
/// finds into flat features.
struct Embedding {
  std::int64_t codes = 0;
  std::int64_t width = 0;
};
/// `y[c][r] = x[c][r] * weight[c][r] + bias[c][r]`, as an image of channels x `rows` x 1. The input has that
/// shape too, or is flat and serves every row.
struct Affine {
  /// The identity; random signs; or ramps for `hsigmoid`, which rise one after another over -2.5 to 2.5.
  enum class Start : std::uint8_t { ones, signs, ramps };
  std::int64_t rows = 1;
  Start start = Start::ones;
};
/// A plugin's operation.
struct Custom {
  std::string type;
  Value params;
  std::shared_ptr<const Operation> operation;
};

}  // namespace op

using Primitive = std::variant<op::Input, op::Conv, op::Linear, op::BatchNorm, op::GroupNorm, op::Pool,
                               op::AdaptiveAvgPool, op::Activation, op::Softmax, op::Dropout, op::Reshape,
                               op::Add, op::Mul, op::Concat, op::Zero, op::Embedding, op::Affine, op::Custom>;

}  // namespace vega
