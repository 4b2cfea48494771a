#pragma once

#include "tests/support/support.hpp"
#include "vega/engine.hpp"

namespace vega::test {

/// Builds a graph node by node; each follows the one before, unless it is given inputs.
class Chain {
 public:
  explicit Chain(const Shape& input) { add(op::Input{.shape = input}, {}); }

  NodeId add(const Primitive& op) { return add(op, {last()}); }
  NodeId add(const Primitive& op, const std::vector<NodeId>& inputs);
  [[nodiscard]] NodeId last() const { return static_cast<NodeId>(graph.nodes().size()) - 1; }
  [[nodiscard]] Shape shape() const { return graph.node(last()).shape; }

  /// Its output is the last node.
  Graph graph;
};

/// A factory whose `Torch` engine runs single nodes through the reference.
const ClassFactory& factory_with_reference();

/// Uniformly drawn inputs for `graph`.
Batch random_batch(const Graph& graph, std::int64_t size, Rng& rng);

struct Comparison {
  std::int64_t batch = 3;
  std::int64_t spare_samples = 0;  ///< By which the plan's batch size is larger.
  std::uint64_t seed = 1;
  float input_offset = 0;
};

/// Holds outputs, gradients, running statistics and inference to the reference, within 1e-4 of each tensor's
/// largest value, for every Highway target and on one thread and three.
void expect_like_reference(const Graph& graph, const Comparison& comparison = {});

}  // namespace vega::test
