// The primitives by their definitions: in float64, in PyTorch's layout, with plain loops.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "vega/graph.hpp"

namespace vega::test {

using Doubles = std::vector<double>;

struct Variable {
  Doubles value;
  Doubles gradient;
};

/// One node at work. Values are by sample, channel, row and column.
struct Application {
  const Graph* graph = nullptr;
  const Node* node = nullptr;
  std::int64_t batch = 0;
  bool training = true;
  std::vector<Variable*> inputs;
  std::vector<Variable*> weights;
  Variable* output = nullptr;
  /// Lowered to the least distance of an input from a kink, where float32 may land on the other side.
  double* margin = nullptr;
};

/// Computes the output, and returns what adds its gradient to those of the inputs and weights. Dropout is
/// taken to keep everything.
std::function<void()> apply(const Application& application);

/// Between the reference's order and channels-last.
Doubles from_channels_last(const float* values, const Shape& shape, std::int64_t count);
std::vector<float> to_channels_last(const Doubles& values, const Shape& shape);

}  // namespace vega::test
