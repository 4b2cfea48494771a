#pragma once

// The parts of structured pruning that need no data: finding coupled channels, planning how many stay,
// scoring them by their weights, and cutting. `prune` is the plainest way through them.

#include <cstdint>
#include <string>
#include <vector>

#include "vega/model.hpp"

namespace vega {

struct PruneOptions {
  /// The most that may remain of the multiply-accumulates, as a fraction.
  double keep_flops = 0.5;
  /// Widths become multiples of this, where the layer is wide enough and the result stays near the budget.
  int round_to = 8;
};

/// Cuts out the channels with the smallest weights. A `keep_flops` that is out of reach is an InputError.
Model prune(const Model& model, const PruneOptions& options);
/// The graph that pruning any model with this graph gives.
Graph prune(const Graph& graph, const PruneOptions& options);

/// A *unit* is a smallest set of channels, across layers, that can be removed only together. The units of a
/// group pass through the same nodes, so that each costs as much as another.
struct ChannelGroup {
  struct Member {
    NodeId node = 0;
    std::int64_t channels_per_unit = 0;
    auto operator<=>(const Member&) const = default;
  };
  /// The nodes whose outputs hold these channels, in the graph's order.
  std::vector<Member> members;
  std::vector<int> units;
};

struct ChannelMap {
  /// The unit of all channels that must stay, such as the model's inputs and outputs. It is in no group.
  static constexpr int kFixed = 0;

  /// For each node, the unit of each channel of its output.
  std::vector<std::vector<int>> units;
  int unit_count = 0;
  std::vector<ChannelGroup> groups;
  /// The nodes through which channels cannot be followed, and whose inputs therefore stay whole.
  std::vector<NodeId> obstacles;
};

ChannelMap map_channels(const Graph& graph);

/// Whether each output channel is computed from one input channel, and so goes when that one does.
bool is_depthwise(const Graph& graph, NodeId node);

/// For a layer that makes new channels out of those of its input, the number of its groups; else 0. Such a
/// layer's first weight has a row for each output channel and a column for each input channel of one group.
std::int64_t mixing_groups(const Graph& graph, NodeId node);

/// A clause that names the obstacles, or nothing if there are none.
std::string list_obstacles(const Graph& graph, const ChannelMap& map);

/// For each node, those that read it, in the graph's order. An output counts as read by `kCaller`.
constexpr NodeId kCaller = Graph::kMaxNodes;
std::vector<std::vector<NodeId>> readers_of(const Graph& graph);

/// Layers whose result is added to their own input, so that the model stays whole without them.
struct Branch {
  NodeId shortcut = 0;
  NodeId sum = 0;
  /// In the graph's order, without those two.
  std::vector<NodeId> nodes;
  /// The first group that lies wholly inside. A width of 0 for it removes the branch.
  std::size_t group = 0;
};

/// Those that hold no other, in the graph's order.
std::vector<Branch> find_branches(const Graph& graph, const ChannelMap& map);

/// How many units each group keeps: about the same share everywhere, and as many as the budget holds.
std::vector<std::int64_t> plan_widths(const Graph& graph, const ChannelMap& map, const PruneOptions& options);

/// For each group, the harm of keeping only 0, 1, 2, ... of its units. That for 0 is infinite unless the
/// group stands for a branch that may go.
using Harms = std::vector<std::vector<double>>;

/// How many units each group keeps, so that the sum of the harms is small. Widths are multiples of `round_to`
/// unless finer ones do far less harm.
std::vector<std::int64_t> share_budget(const Graph& graph, const ChannelMap& map, const Harms& harms,
                                       const PruneOptions& options);

/// The widths that are worth trying for a group, ascending: a few dozen at most, and the last is its own.
std::vector<std::int64_t> round_widths(const ChannelGroup& group, std::int64_t round_to);

/// For each unit, the sum of the squares of all weights that would go with it.
std::vector<double> magnitude_importance(const Model& model, const ChannelMap& map);

/// For each unit, how often it is in the result: 0 removes it and 1 keeps it. Further copies start with
/// nothing reading them, and only a group norm that grows unevenly notices them. The fixed unit must have 1.
using UnitCounts = std::vector<int>;

/// Keeps the `widths[g]` most important units of each group `g`; of equal ones, the first.
UnitCounts keep_most_important(const ChannelMap& map, const std::vector<std::int64_t>& widths,
                               const std::vector<double>& importance);

/// Nodes keep their names and positions. Emptying a layer is an InputError.
Graph cut(const Graph& graph, const ChannelMap& map, const UnitCounts& counts);
Model cut(const Model& model, const ChannelMap& map, const UnitCounts& counts);

/// What stays of a model.
struct Selection {
  UnitCounts counts;
  std::vector<Branch> removed;
};

/// As `keep_most_important`, where a width may also be 0.
Selection select(const Graph& graph, const ChannelMap& map, std::vector<std::int64_t> widths,
                 const std::vector<double>& importance);
/// What a description's `_arch_params` ask for. `importance` decides where they give only a width.
Selection select(const Graph& graph, const ChannelMap& map, const Value& arch_params,
                 const std::vector<double>& importance);

/// Nodes keep their names.
Graph cut(const Graph& graph, const ChannelMap& map, const Selection& selection);
Model cut(const Model& model, const ChannelMap& map, const Selection& selection);

}  // namespace vega
