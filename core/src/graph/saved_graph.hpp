#pragma once

// Reading the flat description that `describe` writes.

#include <string_view>
#include <vector>

#include "vega/network.hpp"

namespace vega {

/// Its `type`.
constexpr std::string_view kSavedGraph = "Graph";

/// Adds the saved nodes under `scope`, with `inputs` in the place of the saved ones.
NodeIds build_saved_graph(const ClassFactory& factory, const Scope& scope, const Value& description,
                          const NodeIds& inputs);

/// The inputs that the graph was saved with.
std::vector<InputSpec> saved_inputs(const Value& description);

/// A node's name for the input that a signature calls `name`. The prefix keeps it apart from all modules.
constexpr std::string_view kInputPrefix = "input:";

}  // namespace vega
