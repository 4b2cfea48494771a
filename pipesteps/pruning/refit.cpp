#include "pipesteps/pruning/refit.hpp"

#include <algorithm>

#include "pipesteps/pruning/layer.hpp"

namespace vega::pruning {
namespace {

/// A layer with fewer unknowns gets the rows of this many, which cost little. Its patches' size is bounded
/// too.
constexpr Index kLeastUnknowns = 512;
constexpr Index kMostValues = 1 << 26;

/// A graph with the way forward from each node.
struct Paths {
  explicit Paths(const Graph& graph) : graph(graph), readers(readers_of(graph)) {}

  /// The one node that reads `id`, if it is such an operation.
  template <class Op>
  [[nodiscard]] std::optional<NodeId> next(NodeId id) const {
    const bool one = readers[id].size() == 1 && readers[id].front() != kCaller;
    if (one && std::holds_alternative<Op>(graph.node(readers[id].front()).op)) return readers[id].front();
    return std::nullopt;
  }

  [[nodiscard]] std::optional<NodeId> next_relu(NodeId id) const {
    const std::optional<NodeId> found = next<op::Activation>(id);
    if (!found) return std::nullopt;
    const auto kind = std::get<op::Activation>(graph.node(*found).op).kind;
    return kind == op::Activation::Kind::relu || kind == op::Activation::Kind::relu6 ? found : std::nullopt;
  }

  const Graph& graph;
  std::vector<std::vector<NodeId>> readers;
};

/// A layer, and what it is to reproduce.
struct Goal {
  Layer layer;
  /// In the pruned graph: the layer's end, or the sum whose other inputs' errors it also makes up for.
  NodeId result;
  /// In the original.
  NodeId target = 0;
};

/// A layer just before removed branches takes on their work, by aiming at what came out of the last.
NodeId past_removed(const Paths& original, const std::vector<Branch>& removed, NodeId target) {
  for (const Branch& branch : removed) {
    const std::optional<NodeId> relu = original.next_relu(target);
    const bool alone = std::ranges::all_of(original.readers[branch.shortcut], [&](NodeId reader) {
      return reader == branch.sum || std::ranges::binary_search(branch.nodes, reader);
    });
    const bool alike = relu.has_value() == original.next_relu(branch.sum).has_value();
    if (branch.shortcut == relu.value_or(target) && alone && alike) target = branch.sum;
  }
  return target;
}

/// In the order in which they can be solved.
std::vector<Goal> list_goals(const Paths& pruned, const Paths& original, const std::vector<Branch>& removed) {
  std::vector<Goal> goals;
  // Of the layers that end in one sum, that with the most weights answers for it.
  std::map<NodeId, std::size_t> answering;
  for (const Layer& layer : Layer::all_of(pruned.graph)) {
    if (const std::optional<NodeId> sum = pruned.next<op::Add>(layer.end())) {
      const auto [entry, first] = answering.try_emplace(*sum, goals.size());
      if (!first && layer.patch_size() > goals[entry->second].layer.patch_size())
        entry->second = goals.size();
    }
    goals.push_back({layer, layer.end()});
  }
  for (const auto& [sum, index] : answering) goals[index].result = sum;
  for (Goal& goal : goals) {
    const NodeId twin = original.graph.find(pruned.graph.node(goal.result).name).value();
    goal.target = past_removed(original, removed, twin);
  }
  std::ranges::sort(goals, {}, &Goal::result);
  return goals;
}

/// For each node of the original, whether what stays of its output is changed by the cut.
std::vector<bool> find_disturbed(const Graph& graph, const ChannelMap& map, const Selection& selection) {
  std::vector<bool> disturbed(graph.nodes().size());
  for (const Branch& branch : selection.removed) disturbed[branch.sum] = true;
  const auto goes = [&](int unit) { return selection.counts[unit] == 0; };
  for (NodeId id = 0; id < std::ssize(disturbed); ++id) {
    for (const NodeId input : graph.node(id).inputs) {
      if (disturbed[input] || (mixing_groups(graph, id) > 0 && std::ranges::any_of(map.units[input], goes)))
        disturbed[id] = true;
    }
  }
  return disturbed;
}

/// For each channel that a layer has after the cut, which one it was.
std::vector<Index> origins(const std::vector<int>& units, const UnitCounts& counts) {
  std::vector<Index> channels;
  for (Index channel = 0; channel < std::ssize(units); ++channel)
    channels.insert(channels.end(), counts[units[channel]], channel);
  return channels;
}

}  // namespace

void refit(Model& pruned, const Model& original, const ChannelMap& map, const Selection& selection,
           const Calibration& calibration, const Effort& effort) {
  const Paths paths(pruned.graph);
  std::vector<Goal> goals = list_goals(paths, Paths(original.graph), selection.removed);
  const std::vector<bool> disturbed = find_disturbed(original.graph, map, selection);
  std::erase_if(goals, [&](const Goal& goal) {
    return !disturbed[goal.target] || goal.layer.patch_size() > effort.most_unknowns;
  });
  Activations wanted(original, calibration);
  Activations got(pruned, calibration);
  for (const Goal& goal : goals) wanted.reserve(goal.target);

  for (const auto& [layer, result, target] : goals) {
    const Node& node = pruned.graph.node(layer.node());
    const Index rows = std::min(effort.rows_for_each_unknown * std::max(kLeastUnknowns, layer.patch_size()),
                                kMostValues / layer.patch_size());
    const std::vector<Site> sites =
        draw_sites(calibration, node.shape, rows, calibration.rng.derive(node.name));
    const std::vector<Index> channels = origins(map.units[target], selection.counts);
    const Output& targets = wanted.of(target);
    for (Index group = 0; group < layer.groups(); ++group) {
      const std::vector<Index> outputs = layer.outputs_of(group);
      Regression problem{.inputs = layer.patches(got.of(node.inputs[0]), sites, group),
                         .targets = gather(targets, original.graph.node(target).shape, sites,
                                           std::span(channels).subspan(outputs.front(), outputs.size())),
                         .rounds = paths.next_relu(result) ? effort.rectified_rounds : 1,
                         .one_sided = paths.next_relu(result) &&
                                      original.graph.node(target).name != pruned.graph.node(result).name,
                         .fits_offsets = layer.has_offsets()};
      for (const NodeId other : pruned.graph.node(result).inputs) {
        if (result != layer.end() && other != layer.end())
          problem.addends.push_back(gather(got.of(other), node.shape, sites, outputs));
      }
      layer.write(pruned, group, solve(std::move(problem), layer.read(pruned, group)));
    }
  }
}

}  // namespace vega::pruning
