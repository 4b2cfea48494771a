#pragma once

// What the parts of pruning need to know of a layer.

#include <cstdint>

#include "vega/pruning.hpp"

namespace vega {

/// For a layer that makes new channels out of those of its input, the number of its groups; else 0. Such a
/// layer's first weight has a row for each output channel and a column for each input channel of one group.
inline std::int64_t mixing_groups(const Graph& graph, NodeId id) {
  const Primitive& op = graph.node(id).op;
  if (const auto* conv = std::get_if<op::Conv>(&op)) return is_depthwise(graph, id) ? 0 : conv->groups;
  return std::holds_alternative<op::Linear>(op) ? 1 : 0;
}

/// A clause that names the obstacles, or nothing if there are none.
std::string list_obstacles(const Graph& graph, const ChannelMap& map);

}  // namespace vega
