#pragma once

#include <memory>

#include "vega/engine.hpp"

namespace vega::torch_engine {

/// `as_device` makes a plan on the CPU work as one on a GPU does.
std::unique_ptr<Plan> make_plan(const Graph& graph, const PlanOptions& options, bool as_device);
std::unique_ptr<NodeKernel> make_kernel(const Graph& graph, NodeId node);
int visible_gpus();
/// Sets LibTorch's thread counts for this process, and logs them, unless they are set already.
void use_threads(int threads);

}  // namespace vega::torch_engine
