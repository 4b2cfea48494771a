// Finding and removing whole residual branches.

#include <algorithm>
#include <set>

#include "vega/pruning.hpp"

namespace vega {
namespace {

using Readers = std::vector<std::vector<NodeId>>;

/// The nodes from `shortcut` up to `end`, if they read nothing else and serve `sum` alone. Otherwise none.
std::set<NodeId> enclosed(const Graph& graph, const Readers& readers, NodeId shortcut, NodeId end,
                          NodeId sum) {
  std::set<NodeId> inside;
  for (std::vector<NodeId> open{end}; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    if (id == shortcut || !inside.insert(id).second) continue;
    const Node& node = graph.node(id);
    if (id < shortcut || node.inputs.empty() || std::holds_alternative<op::Add>(node.op)) return {};
    open.insert(open.end(), node.inputs.begin(), node.inputs.end());
  }
  const auto stays_inside = [&](NodeId id) {
    return std::ranges::all_of(readers[id],
                               [&](NodeId next) { return next == sum || inside.contains(next); });
  };
  return std::ranges::all_of(inside, stays_inside) ? inside : std::set<NodeId>{};
}

bool is_relu(const Node& node) {
  const auto* activation = std::get_if<op::Activation>(&node.op);
  return activation != nullptr && activation->kind == op::Activation::Kind::relu;
}

Graph without(const Graph& graph, const std::vector<Branch>& removed) {
  // What takes the place of each node that goes.
  std::map<NodeId, NodeId> stand_ins;
  for (const Branch& branch : removed) {
    for (const NodeId id : branch.nodes) stand_ins[id] = branch.shortcut;
    stand_ins[branch.sum] = branch.shortcut;
  }
  Graph result;
  std::vector<NodeId> places;
  const auto placed = [&](std::vector<NodeId> ids) {
    for (NodeId& id : ids) id = places[id];
    return ids;
  };
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.node(id);
    if (is_relu(node) && stand_ins.contains(node.inputs[0]) && is_relu(result.node(places[node.inputs[0]])))
      stand_ins.emplace(id, node.inputs[0]);
    const auto stand_in = stand_ins.find(id);
    places.push_back(stand_in != stand_ins.end() ? places[stand_in->second]
                                                 : result.add(node.name, node.op, placed(node.inputs)));
  }
  result.set_outputs(placed(graph.outputs()));
  return result;
}

}  // namespace

Readers readers_of(const Graph& graph) {
  Readers readers(graph.nodes().size());
  for (NodeId id = 0; id < std::ssize(readers); ++id) {
    for (const NodeId input : graph.node(id).inputs) readers[input].push_back(id);
  }
  for (const NodeId id : graph.outputs()) readers[id].push_back(kCaller);
  return readers;
}

std::vector<Branch> find_branches(const Graph& graph, const ChannelMap& map) {
  const Readers readers = readers_of(graph);
  std::vector<Branch> branches;
  for (NodeId sum = 0; sum < std::ssize(readers); ++sum) {
    const Node& node = graph.node(sum);
    if (!std::holds_alternative<op::Add>(node.op) || node.inputs.size() != 2) continue;
    const auto [shortcut, end] = std::ranges::minmax(node.inputs);
    const std::set<NodeId> inside = enclosed(graph, readers, shortcut, end, sum);
    const auto group = std::ranges::find_if(map.groups, [&](const ChannelGroup& candidate) {
      return std::ranges::all_of(candidate.members, [&](const auto& m) { return inside.contains(m.node); });
    });
    if (group == map.groups.end()) continue;
    branches.push_back({shortcut,
                        sum,
                        {inside.begin(), inside.end()},
                        static_cast<std::size_t>(group - map.groups.begin())});
  }
  return branches;
}

Selection select(const Graph& graph, const ChannelMap& map, std::vector<std::int64_t> widths,
                 const std::vector<double>& importance) {
  std::vector<Branch> removed = find_branches(graph, map);
  std::erase_if(removed, [&](const Branch& branch) { return widths.at(branch.group) > 0; });
  for (const Branch& branch : removed) widths[branch.group] = std::ssize(map.groups[branch.group].units);
  return {keep_most_important(map, widths, importance), std::move(removed)};
}

Graph cut(const Graph& graph, const ChannelMap& map, const Selection& selection) {
  return without(cut(graph, map, selection.counts), selection.removed);
}

Model cut(const Model& model, const ChannelMap& map, const Selection& selection) {
  Model narrow = cut(model, map, selection.counts);
  for (const Branch& branch : selection.removed) {
    for (const NodeId id : branch.nodes) {
      for (const WeightSpec& weight : narrow.graph.node(id).weights) narrow.weights.erase(weight.name);
    }
  }
  return {without(narrow.graph, selection.removed), std::move(narrow.weights)};
}

}  // namespace vega
