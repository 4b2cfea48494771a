#pragma once

#include "vega/engine.hpp"

namespace vega::native {

/// `factory` supplies the `Torch` engine, if the graph has a node that needs it. It must outlive the plan.
std::unique_ptr<Plan> compile(const Graph& graph, const PlanOptions& options, const ClassFactory& factory);

}  // namespace vega::native
