// The rewrite of a graph into steps: it picks a kernel for each node and fuses those that can share a pass.
#pragma once

#include "builder.hpp"
#include "vega/engine.hpp"

namespace vega::native {

/// What a plan keeps for its steps.
struct Host {
  const Graph* graph = nullptr;
  const WeightLayout* layout = nullptr;
  float* parameters = nullptr;
  float* gradients = nullptr;  ///< Null in a plan that only infers.
  float* statistics = nullptr;
  /// Called for a node that has no kernel here.
  std::function<std::unique_ptr<NodeKernel>(NodeId)> compile_node;
};

/// The dense buffers through which a program meets its caller.
struct Ports {
  std::vector<Buffer*> inputs;
  std::vector<Buffer*> outputs;
  std::vector<Buffer*> output_gradients;
};

/// Adds everything to `builder` that its `finish` needs.
Ports translate(const Host& host, Builder& builder);

}  // namespace vega::native
