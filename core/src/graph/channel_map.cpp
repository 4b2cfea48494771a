// Finding the channels that can be removed only together.

#include <map>
#include <numeric>

#include "graph/overloaded.hpp"
#include "vega/pruning.hpp"

namespace vega {
namespace {

using Channels = std::vector<int>;

/// Follows each channel from the layer that makes it, and ties those that must share their fate.
class Tracer {
 public:
  explicit Tracer(const Graph& graph) : graph_(graph) {
    for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) map_.units.push_back(trace(id));
    for (const NodeId id : graph.outputs()) fix(map_.units[id]);
  }

  /// Numbers the tied sets, the fixed one first.
  ChannelMap finish() && {
    std::vector<int> numbers(parents_.size(), -1);
    numbers[root(kFixed)] = map_.unit_count++;
    for (Channels& channels : map_.units) {
      for (int& channel : channels) {
        int& number = numbers[root(channel)];
        if (number < 0) number = map_.unit_count++;
        channel = number;
      }
    }
    return std::move(map_);
  }

 private:
  static constexpr int kFixed = ChannelMap::kFixed;

  int root(int channel) {
    while (parents_[channel] != channel) channel = parents_[channel] = parents_[parents_[channel]];
    return channel;
  }
  void tie(int first, int second) {
    const int kept = root(first);
    parents_[root(second)] = kept;
  }
  void fix(const Channels& channels) {
    for (const int channel : channels) tie(kFixed, channel);
  }

  Channels fresh(std::int64_t count) {
    Channels channels(count);
    std::iota(channels.begin(), channels.end(), static_cast<int>(parents_.size()));
    parents_.insert(parents_.end(), channels.begin(), channels.end());
    return channels;
  }

  /// Each channel of `input` becomes a run of equal length.
  static Channels spread(const Channels& input, std::int64_t count) {
    Channels channels;
    for (const int channel : input) channels.insert(channels.end(), count / std::ssize(input), channel);
    return channels;
  }

  /// A convolution's groups must stay equally wide, so the same position goes from each.
  void tie_across_groups(const Channels& channels, std::int64_t groups) {
    const std::size_t width = channels.size() / groups;
    for (std::size_t i = width; i < channels.size(); ++i) tie(channels[i % width], channels[i]);
  }

  /// Only whole groups can leave a group norm without changing the statistics of the rest.
  void tie_within_groups(const Channels& channels, std::int64_t groups) {
    const std::size_t width = channels.size() / groups;
    for (std::size_t i = 0; i < channels.size(); ++i) tie(channels[i - (i % width)], channels[i]);
  }

  Channels elementwise(const Node& node) {
    const Channels& first = map_.units[node.inputs.front()];
    for (const NodeId input : node.inputs) {
      for (std::size_t i = 0; i < first.size(); ++i) tie(first[i], map_.units[input][i]);
    }
    return first;
  }

  Channels concatenation(const Node& node) {
    Channels channels;
    for (const NodeId input : node.inputs) {
      channels.insert(channels.end(), map_.units[input].begin(), map_.units[input].end());
    }
    return channels;
  }

  Channels obstacle(NodeId id) {
    const Node& node = graph_.node(id);
    for (const NodeId input : node.inputs) fix(map_.units[input]);
    map_.obstacles.push_back(id);
    return Channels(node.shape[0], kFixed);
  }

  Channels trace(NodeId id) {
    const Node& node = graph_.node(id);
    const std::int64_t width = node.shape[0];
    const auto input = [&]() -> const Channels& { return map_.units[node.inputs.front()]; };
    return std::visit(Overloaded{
                          [&](const op::Input&) { return Channels(width, kFixed); },
                          [&](const op::Embedding&) { return Channels(width, kFixed); },
                          [&](const op::Affine&) { return input(); },
                          [&](const op::Linear&) { return fresh(width); },
                          [&](const op::Conv& conv) {
                            if (is_depthwise(graph_, id)) return spread(input(), width);
                            Channels output = fresh(width);
                            tie_across_groups(input(), conv.groups);
                            tie_across_groups(output, conv.groups);
                            return output;
                          },
                          [&](const op::GroupNorm& norm) {
                            tie_within_groups(input(), norm.groups);
                            return input();
                          },
                          [&](const op::Reshape&) {
                            return width % std::ssize(input()) == 0 ? spread(input(), width) : obstacle(id);
                          },
                          [&](const op::Concat&) { return concatenation(node); },
                          [&](const op::Add&) { return elementwise(node); },
                          [&](const op::Mul&) { return elementwise(node); },
                          [&](const op::BatchNorm&) { return input(); },
                          [&](const op::Pool&) { return input(); },
                          [&](const op::AdaptiveAvgPool&) { return input(); },
                          [&](const op::Activation&) { return input(); },
                          [&](const op::Dropout&) { return input(); },
                          [&](const op::Zero&) { return input(); },
                          [&](const auto&) { return obstacle(id); },
                      },
                      node.op);
  }

  const Graph& graph_;
  ChannelMap map_;
  std::vector<int> parents_{kFixed};
};

std::vector<ChannelGroup> group_units(const ChannelMap& map) {
  using Members = std::vector<ChannelGroup::Member>;
  std::vector<Members> paths(map.unit_count);
  for (NodeId id = 0; id < std::ssize(map.units); ++id) {
    for (const int unit : map.units[id]) {
      Members& path = paths[unit];
      if (path.empty() || path.back().node != id) path.push_back({id, 0});
      ++path.back().channels_per_unit;
    }
  }
  std::vector<ChannelGroup> groups;
  std::map<Members, std::size_t> by_path;
  for (int unit = ChannelMap::kFixed + 1; unit < map.unit_count; ++unit) {
    const auto [entry, is_new] = by_path.try_emplace(paths[unit], groups.size());
    if (is_new) groups.push_back({paths[unit], {}});
    groups[entry->second].units.push_back(unit);
  }
  return groups;
}

}  // namespace

bool is_depthwise(const Graph& graph, NodeId node) {
  const auto* conv = std::get_if<op::Conv>(&graph.node(node).op);
  return conv != nullptr && conv->groups > 1 &&
         conv->groups == graph.node(graph.node(node).inputs[0]).shape[0];
}

ChannelMap map_channels(const Graph& graph) {
  ChannelMap map = Tracer(graph).finish();
  map.groups = group_units(map);
  return map;
}

}  // namespace vega
