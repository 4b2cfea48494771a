#include "graph/width_costs.hpp"

#include <set>

namespace vega {

WidthCosts::WidthCosts(const Graph& graph, const ChannelMap& map)
    : graph_(graph),
      groups_(map.groups),
      branch_group_(graph.nodes().size(), -1),
      total_(graph.multiply_accumulates()) {
  for (const Node& node : graph.nodes()) channels_.push_back(node.shape[0]);
  std::vector<std::set<NodeId>> near(groups_.size());
  for (const Branch& branch : find_branches(graph, map)) {
    for (const NodeId id : branch.nodes) branch_group_[id] = static_cast<std::int64_t>(branch.group);
    near[branch.group].insert(branch.nodes.begin(), branch.nodes.end());
  }
  const auto readers = readers_of(graph);
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    for (const ChannelGroup::Member& member : groups_[group].members) {
      near[group].insert(member.node);
      near[group].insert(readers[member.node].begin(), readers[member.node].end());
    }
    std::erase_if(near[group],
                  [&](NodeId id) { return id == kCaller || graph.node(id).multiply_accumulates == 0; });
    affected_.emplace_back(near[group].begin(), near[group].end());
    widths_.push_back(std::ssize(groups_[group].units));
  }
}

void WidthCosts::set(std::size_t group, std::int64_t width) {
  for (const NodeId id : affected_[group]) total_ -= cost_of(id);
  for (const ChannelGroup::Member& member : groups_[group].members) {
    channels_[member.node] += (width - widths_[group]) * member.channels_per_unit;
  }
  widths_[group] = width;
  for (const NodeId id : affected_[group]) total_ += cost_of(id);
}

std::int64_t WidthCosts::cost_of(NodeId id) const {
  if (branch_group_[id] >= 0 && widths_[branch_group_[id]] == 0) return 0;
  const Node& node = graph_.node(id);
  if (std::holds_alternative<op::Custom>(node.op)) return node.multiply_accumulates;
  const std::int64_t cost = node.multiply_accumulates / node.shape[0] * channels_[id];
  const std::int64_t groups = mixing_groups(graph_, id);
  return groups == 0 ? cost : cost / node.weights[0].shape[1] * (channels_[node.inputs[0]] / groups);
}

std::int64_t budget_of(const Graph& graph, const PruneOptions& options) {
  const bool is_fraction = options.keep_flops > 0 && options.keep_flops <= 1;
  if (!is_fraction) {
    throw InputError(fmt::format("keep_flops must be above 0 and at most 1, got {}", options.keep_flops));
  }
  if (options.round_to < 1)
    throw InputError(fmt::format("round_to must be at least 1, got {}", options.round_to));
  return static_cast<std::int64_t>(static_cast<long double>(options.keep_flops) *
                                   static_cast<long double>(graph.multiply_accumulates()));
}

}  // namespace vega
