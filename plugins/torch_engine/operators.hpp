#pragma once

// The primitives as ATen calls, and the views that give flat memory PyTorch's shapes.

#include <ATen/core/Tensor.h>

#include <vector>

#include "vega/graph.hpp"
#include "vega/rng.hpp"

namespace vega::torch_engine {

using Tensors = std::vector<at::Tensor>;

struct Mode {
  bool training = false;
  bool mixed_precision = false;
  /// The first input is not needed again, not even for a gradient.
  bool in_place = false;
  Rng rng{0};
};

at::Tensor run(const Node& node, Tensors inputs, const Tensors& weights, const Mode& mode);
/// Whether the node's output is memory of its own that its gradient does not depend on.
bool output_is_disposable(const Node& node);

/// Writes the gradient of each of `sources` to the tensor of `targets` at its position.
void differentiate(const Tensors& outputs, const Tensors& output_gradients, const Tensors& sources,
                   const Tensors& targets);

/// The shape of `count` samples.
Shape batched(std::int64_t count, Shape shape);
/// The strides of dense memory, channels-last if it has four dimensions.
Shape dense_strides(const Shape& shape);
/// Host memory as a tensor of PyTorch's shape. It is not copied.
at::Tensor wrap(const void* data, const Shape& shape, at::ScalarType type = at::kFloat);
at::ScalarType output_type(const Node& node);

}  // namespace vega::torch_engine
