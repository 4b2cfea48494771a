#pragma once

#include <cstdint>
#include <vector>

#include "vega/graph.hpp"

namespace vega {

/// What follows from an operation and the shapes of its inputs.
struct Inferred {
  Shape shape;
  /// Named without the node's prefix.
  std::vector<WeightSpec> weights{};
  std::int64_t multiply_accumulates = 0;
};

/// Every size in the result is positive and within the limits of `Graph`. An InputError's message continues a
/// sentence that starts with the layer's name.
Inferred infer(const Primitive& op, const std::vector<Shape>& inputs);

}  // namespace vega
