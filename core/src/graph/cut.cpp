// Making a narrower or wider model out of the channels of another.

#include <algorithm>
#include <map>

#include "graph/overloaded.hpp"
#include "vega/pruning.hpp"

namespace vega {
namespace {

/// A channel of the new model: which one of the old it is, and whether it is a further copy of that.
struct Pick {
  std::int64_t channel;
  bool copy;
  bool operator==(const Pick&) const = default;
};
using Picks = std::vector<Pick>;

Picks pick_own(const std::vector<int>& units, const UnitCounts& counts) {
  Picks picks;
  for (std::int64_t channel = 0; channel < std::ssize(units); ++channel) {
    for (int i = 0; i < counts.at(units[channel]); ++i) picks.push_back({channel, i > 0});
  }
  return picks;
}

/// For a node that passes channels on, each perhaps as a run of several.
Picks pick_inherited(const Graph& graph, const Node& node, const std::vector<Picks>& earlier) {
  Picks picks;
  if (std::holds_alternative<op::Concat>(node.op)) {
    std::int64_t offset = 0;
    for (const NodeId input : node.inputs) {
      for (const Pick& pick : earlier[input]) picks.push_back({offset + pick.channel, pick.copy});
      offset += graph.node(input).shape[0];
    }
    return picks;
  }
  const NodeId first = node.inputs.front();
  const std::int64_t run = node.shape[0] / graph.node(first).shape[0];
  for (const Pick& pick : earlier[first]) {
    for (std::int64_t i = 0; i < run; ++i) picks.push_back({(pick.channel * run) + i, pick.copy});
  }
  return picks;
}

/// Whether the node gives meaning to the positions of its input's channels.
bool has_groups(const Node& node) {
  const auto* conv = std::get_if<op::Conv>(&node.op);
  return (conv != nullptr && conv->groups > 1) || std::holds_alternative<op::GroupNorm>(node.op);
}

/// A copy comes right after its original, except in a flattened image, where a whole run does.
bool copies_line_up(const Node& node, const std::vector<Picks>& earlier) {
  const auto like_first = [&](NodeId input) { return earlier[input] == earlier[node.inputs.front()]; };
  if (std::holds_alternative<op::Add>(node.op) || std::holds_alternative<op::Mul>(node.op)) {
    return std::ranges::all_of(node.inputs, like_first);
  }
  return !has_groups(node) || std::ranges::is_sorted(earlier[node.inputs.front()], {}, &Pick::channel);
}

std::vector<Picks> pick_channels(const Graph& graph, const ChannelMap& map, const UnitCounts& counts) {
  std::vector<Picks> picks;
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.node(id);
    if (!copies_line_up(node, picks)) {
      throw InputError(fmt::format("the flattened image that enters '{}' cannot be widened", node.name));
    }
    const bool own = node.inputs.empty() || mixing_groups(graph, id) > 0 || is_depthwise(graph, id) ||
                     std::ranges::binary_search(map.obstacles, id);
    picks.push_back(own ? pick_own(map.units[id], counts) : pick_inherited(graph, node, picks));
    if (picks.back().empty()) throw InputError(fmt::format("no channel of '{}' would remain", node.name));
  }
  return picks;
}

/// Each group that remains stays one, unless only some have grown: then all get their old `size` again.
std::int64_t norm_groups(const Picks& picks, std::int64_t size) {
  std::map<std::int64_t, std::int64_t> sizes;
  for (const Pick& pick : picks) ++sizes[pick.channel / size];
  const auto like_first = [&](const auto& group) { return group.second == sizes.begin()->second; };
  return std::ranges::all_of(sizes, like_first) ? std::ssize(sizes) : std::ssize(picks) / size;
}

Primitive resized(const Graph& graph, NodeId id, const std::vector<Picks>& picks) {
  const Node& node = graph.node(id);
  const std::int64_t width = std::ssize(picks[id]);
  Primitive op = node.op;
  std::visit(
      Overloaded{
          [&](op::Conv& conv) {
            conv.out_channels = width;
            if (is_depthwise(graph, id)) conv.groups = std::ssize(picks[node.inputs[0]]);
          },
          [&](op::Linear& linear) { linear.out_features = width; },
          [&](op::Reshape& reshape) { reshape.shape[0] = width; },
          [&](op::GroupNorm& norm) { norm.groups = norm_groups(picks[id], node.shape[0] / norm.groups); },
          [](auto&) {},
      },
      op);
  return op;
}

Graph rebuild(const Graph& graph, const std::vector<Picks>& picks) {
  Graph result;
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    result.add(graph.node(id).name, resized(graph, id, picks), graph.node(id).inputs);
  }
  result.set_outputs(graph.outputs());
  return result;
}

/// The picked rows of `old` and, if `columns` are given, only those of each. Columns of copies stay zero.
Tensor gather(const Tensor& old, const Shape& shape, const Picks& rows, std::span<const Pick> columns) {
  Tensor tensor(old.dtype, shape);
  const std::size_t row_size = old.bytes.size() / old.shape[0];
  auto target = tensor.bytes.begin();
  for (const Pick& row : rows) {
    const std::span source = std::span(old.bytes).subspan(row.channel * row_size, row_size);
    if (columns.empty()) target = std::ranges::copy(source, target).out;
    for (const Pick& column : columns) {
      const std::size_t size = row_size / old.shape[1];
      if (!column.copy) std::ranges::copy(source.subspan(column.channel * size, size), target);
      target += static_cast<std::ptrdiff_t>(size);
    }
  }
  return tensor;
}

}  // namespace

Graph cut(const Graph& graph, const ChannelMap& map, const UnitCounts& counts) {
  return rebuild(graph, pick_channels(graph, map, counts));
}

Model cut(const Model& model, const ChannelMap& map, const UnitCounts& counts) {
  const std::vector<Picks> picks = pick_channels(model.graph, map, counts);
  Model result{rebuild(model.graph, picks), {}};
  for (NodeId id = 0; id < std::ssize(picks); ++id) {
    const Node& node = result.graph.node(id);
    for (std::size_t index = 0; index < node.weights.size(); ++index) {
      const WeightSpec& spec = node.weights[index];
      const Tensor& old = model.weight(id, index);
      std::span<const Pick> columns;
      if (index == 0 && mixing_groups(model.graph, id) > 0) {
        // All groups keep the same positions, so the first stands for them.
        columns = std::span(picks[node.inputs[0]]).first(spec.shape[1]);
      }
      const bool whole =
          std::holds_alternative<op::Custom>(node.op) || std::holds_alternative<op::Embedding>(node.op);
      result.weights.emplace(spec.name, whole ? old : gather(old, spec.shape, picks[id], columns));
    }
  }
  return result;
}

}  // namespace vega
