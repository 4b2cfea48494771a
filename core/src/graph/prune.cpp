// Scoring channels, and the usual way through the parts of pruning.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "vega/log.hpp"
#include "vega/pruning.hpp"

namespace vega {
namespace {

/// Adds the squares of the node's main weight to the units of their rows and, if it mixes, of their columns.
void add_squares(const Model& model, const ChannelMap& map, NodeId id, std::vector<double>& importance) {
  const Tensor& weight = model.weight(id, 0);
  const bool mixes = mixing_groups(model.graph, id) > 0;
  const std::int64_t columns = mixes ? weight.shape[1] : 1;
  const std::int64_t size = element_count(weight.shape) / (weight.shape[0] * columns);
  const std::vector<int>& input_units = map.units[model.graph.node(id).inputs[0]];
  auto value = weight.as<float>().begin();
  for (const int row_unit : map.units[id]) {
    for (std::int64_t column = 0; column < columns; ++column) {
      double sum = 0;
      for (const auto end = value + size; value != end; ++value) sum += static_cast<double>(*value) * *value;
      importance[row_unit] += sum;
      if (mixes) importance[input_units[column]] += sum;
    }
  }
}

}  // namespace

std::int64_t mixing_groups(const Graph& graph, NodeId node) {
  const Primitive& op = graph.node(node).op;
  if (const auto* conv = std::get_if<op::Conv>(&op)) return is_depthwise(graph, node) ? 0 : conv->groups;
  return std::holds_alternative<op::Linear>(op) ? 1 : 0;
}

std::string list_obstacles(const Graph& graph, const ChannelMap& map) {
  std::vector<std::string> names;
  for (const NodeId id : map.obstacles) {
    // What feeds an output directly would stay whole in any case.
    const Node& node = graph.node(id);
    const bool final_softmax =
        std::holds_alternative<op::Softmax>(node.op) && graph.outputs() == std::vector{id};
    const auto* custom = std::get_if<op::Custom>(&node.op);
    if (final_softmax) continue;
    names.push_back(fmt::format("'{}'", node.name) + (custom != nullptr ? " (" + custom->type + ")" : ""));
  }
  if (names.empty()) return {};
  return fmt::format("channels cannot be followed through {}, so those that enter stay whole",
                     fmt::join(names, ", "));
}

std::vector<double> magnitude_importance(const Model& model, const ChannelMap& map) {
  std::vector<double> importance(map.unit_count);
  for (NodeId id = 0; id < std::ssize(map.units); ++id) {
    const Node& node = model.graph.node(id);
    if (node.weights.empty() || !node.weights[0].trainable || std::holds_alternative<op::Custom>(node.op))
      continue;
    add_squares(model, map, id, importance);
  }
  return importance;
}

UnitCounts keep_most_important(const ChannelMap& map, const std::vector<std::int64_t>& widths,
                               const std::vector<double>& importance) {
  const auto score = [&](int unit) { return std::isnan(importance.at(unit)) ? -HUGE_VAL : importance[unit]; };
  UnitCounts counts(map.unit_count, 1);
  for (std::size_t group = 0; group < map.groups.size(); ++group) {
    std::vector<int> units = map.groups[group].units;
    std::ranges::sort(units, {}, [&](int unit) { return std::pair(-score(unit), unit); });
    for (std::int64_t rank = widths.at(group); rank < std::ssize(units); ++rank) counts[units[rank]] = 0;
  }
  return counts;
}

Model prune(const Model& model, const PruneOptions& options) {
  const ChannelMap map = map_channels(model.graph);
  const std::vector<std::int64_t> widths = plan_widths(model.graph, map, options);
  if (const std::string obstacles = list_obstacles(model.graph, map); !obstacles.empty()) {
    log::warn("{}", obstacles);
  }
  return cut(model, map, keep_most_important(map, widths, magnitude_importance(model, map)));
}

Graph prune(const Graph& graph, const PruneOptions& options) {
  const ChannelMap map = map_channels(graph);
  const std::vector<double> equal(map.unit_count);
  return cut(graph, map, keep_most_important(map, plan_widths(graph, map, options), equal));
}

}  // namespace vega
