// A description's `_arch_params`: masks, widths or width factors, by layer.

#include <algorithm>
#include <map>

#include "vega/log.hpp"
#include "vega/pruning.hpp"

namespace vega {
namespace {

const std::vector<std::string> kKinds = {"Prune", "Keep", "double_channels"};

/// By layer, in the graph's order.
using Settings = std::map<NodeId, Value>;

void flatten(const Value& value, const std::string& path, Value::Map& leaves) {
  if (value.is_map()) {
    for (const auto& [key, entry] : value.as_map()) flatten(entry, join_name(path, key), leaves);
  } else if (!value.is_null()) {
    leaves.emplace_back(path, value);
  }
}

/// The layers that have a width, by the key that sets it.
std::map<std::string, NodeId> width_keys(const Graph& graph) {
  std::map<std::string, NodeId> keys;
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.node(id);
    if (std::holds_alternative<op::Conv>(node.op)) keys.emplace(join_name(node.name, "out_channels"), id);
    if (std::holds_alternative<op::Linear>(node.op)) keys.emplace(join_name(node.name, "out_features"), id);
  }
  return keys;
}

struct ArchParams {
  std::string kind;
  Settings settings;
};

ArchParams read_arch_params(const Graph& graph, const Value& section) {
  Value::Map leaves;
  for (const auto& [key, entry] : section.as_map()) flatten(entry, key, leaves);
  const std::map<std::string, NodeId> keys = width_keys(graph);
  ArchParams params;
  for (const auto& [path, value] : leaves) {
    const std::string kind = path.substr(0, path.find('.'));
    if (std::ranges::find(kKinds, kind) == kKinds.end()) {
      throw InputError(value.origin(), "'{}' is no kind of _arch_params{}", kind, suggest(kind, kKinds));
    }
    if (params.kind.empty()) params.kind = kind;
    if (kind != params.kind) {
      log::warn_once(section.origin(), fmt::format("only the first kind, {}, has an effect", params.kind));
      continue;
    }
    const std::string key = path.substr(std::min(path.size(), kind.size() + 1));
    const auto layer = keys.find(key);
    if (layer == keys.end()) {
      std::vector<std::string> valid;
      valid.reserve(keys.size());
      for (const auto& [name, id] : keys) valid.push_back(name);
      throw InputError(value.origin(), "the model has no '{}'{}", key, suggest(key, valid));
    }
    if (!params.settings.emplace(layer->second, value).second) {
      throw InputError(value.origin(), "'{}' is given twice", key);
    }
  }
  return params;
}

/// For each unit, how many of its channels in this layer the mask keeps.
void count_votes(const Node& node, const Value& mask, const std::vector<int>& units,
                 std::vector<double>& votes) {
  if (mask.as_list().size() != units.size()) {
    throw InputError(mask.origin(), "the mask has {} entries, but '{}' has {} channels",
                     mask.as_list().size(), node.name, units.size());
  }
  std::ranges::fill(votes, 0);
  bool keeps_any = false;
  for (std::size_t channel = 0; channel < units.size(); ++channel) {
    const Value& entry = mask.as_list()[channel];
    const bool kept = entry == Value(1) || entry == Value(true);
    if (!kept && entry != Value(0) && entry != Value(false)) {
      throw InputError(mask.origin(), "a mask holds only 0 and 1, got {}", entry);
    }
    votes[units[channel]] += kept ? 1 : 0;
    keeps_any = keeps_any || kept;
  }
  if (!keeps_any) throw InputError(mask.origin(), "the mask keeps no channel of '{}'", node.name);
}

/// In each group, the first layer that has a mask decides. Where a unit has several channels in that layer,
/// the mask sets the width, and the units that it mostly keeps fill it.
UnitCounts masked(const Graph& graph, const ChannelMap& map, const Settings& masks) {
  std::vector<std::int64_t> widths;
  std::multimap<NodeId, std::pair<std::size_t, std::int64_t>> decides;
  for (const ChannelGroup& group : map.groups) {
    const auto first =
        std::ranges::find_if(group.members, [&](const auto& m) { return masks.contains(m.node); });
    if (first != group.members.end())
      decides.insert({first->node, {widths.size(), first->channels_per_unit}});
    widths.push_back(std::ssize(group.units));
  }

  std::vector<double> importance(map.unit_count);
  std::vector<double> votes(map.unit_count);
  for (const auto& [id, mask] : masks) {
    count_votes(graph.node(id), mask, map.units[id], votes);
    for (auto [entry, end] = decides.equal_range(id); entry != end; ++entry) {
      const auto [group, channels_per_unit] = entry->second;
      std::int64_t kept = 0;
      for (const int unit : map.groups[group].units) {
        importance[unit] = votes[unit];
        kept += static_cast<std::int64_t>(votes[unit]);
      }
      widths[group] = (kept + channels_per_unit - 1) / channels_per_unit;
    }
  }
  return keep_most_important(map, widths, importance);
}

/// Each group takes the narrowest width that one of the layers which make its channels asks for.
UnitCounts rescaled(const Graph& graph, const ChannelMap& map, const Settings& settings) {
  // Vega's codes 0, 1 and 2 stand for keeping, halving and doubling.
  constexpr std::array<double, 3> kFactors{1, 0.5, 2};
  std::vector<double> factors(graph.nodes().size(), 1);
  for (const auto& [id, code] : settings) {
    if (code.as_int() < 0 || code.as_int() >= std::ssize(kFactors)) {
      throw InputError(code.origin(), "expected 0 (keep), 1 (halve) or 2 (double), got {}", code);
    }
    factors[id] = kFactors.at(code.as_int());
  }
  UnitCounts counts(map.unit_count, 1);
  for (const ChannelGroup& group : map.groups) {
    double factor = kFactors.back();
    for (const ChannelGroup::Member& member : group.members) {
      if (mixing_groups(graph, member.node) > 0) factor = std::min(factor, factors[member.node]);
    }
    const std::size_t half = std::max<std::size_t>(1, group.units.size() / 2);
    for (std::size_t i = 0; i < group.units.size(); ++i) {
      counts[group.units[i]] = factor < 1 ? static_cast<int>(i < half) : static_cast<int>(factor);
    }
  }
  return counts;
}

/// In each group, the first layer that has a width decides.
std::vector<std::int64_t> kept_widths(const Graph& graph, const ChannelMap& map, const Settings& settings) {
  std::vector<bool> removable(map.groups.size());
  for (const Branch& branch : find_branches(graph, map)) removable[branch.group] = true;
  for (const auto& [id, width] : settings) {
    if (width.as_int() >= 0 && width.as_int() <= graph.node(id).shape[0]) continue;
    throw InputError(width.origin(), "expected at most the {} channels that '{}' has, got {}",
                     graph.node(id).shape[0], graph.node(id).name, width);
  }
  std::vector<std::int64_t> widths;
  for (const ChannelGroup& group : map.groups) {
    std::int64_t& units = widths.emplace_back(std::ssize(group.units));
    const auto first =
        std::ranges::find_if(group.members, [&](const auto& m) { return settings.contains(m.node); });
    if (first == group.members.end()) continue;
    const Value& width = settings.at(first->node);
    const std::int64_t channels = graph.node(first->node).shape[0];
    units = ((units * width.as_int()) + channels - 1) / channels;
    if (units == 0 && !removable[widths.size() - 1]) {
      throw InputError(width.origin(), "'{}' needs a channel, as it does not begin a residual branch",
                       graph.node(first->node).name);
    }
  }
  return widths;
}

template <class Subject>
Subject changed(const Subject& subject, const Graph& graph, const Value& section) {
  const ChannelMap map = map_channels(graph);
  std::vector<double> importance(map.unit_count);
  if constexpr (std::is_same_v<Subject, Model>) importance = magnitude_importance(subject, map);
  const Selection selection = select(graph, map, section, importance);
  try {
    return cut(subject, map, selection);
  } catch (const InputError& error) {
    throw InputError(section.origin(), "{}", error.what());
  }
}

}  // namespace

Selection select(const Graph& graph, const ChannelMap& map, const Value& arch_params,
                 const std::vector<double>& importance) {
  const ArchParams params = read_arch_params(graph, arch_params);
  for (const auto& [id, setting] : params.settings) {
    if (std::ranges::find(map.units[id], ChannelMap::kFixed) == map.units[id].end()) continue;
    const std::string obstacles = list_obstacles(graph, map);
    log::warn_once(setting.origin(),
                   fmt::format("'{}' stays as it is where it is tied to the model's input or output{}{}",
                               graph.node(id).name, obstacles.empty() ? "" : ", and ", obstacles));
  }
  if (params.kind == "Keep") return select(graph, map, kept_widths(graph, map, params.settings), importance);
  if (params.kind == "Prune") return {masked(graph, map, params.settings)};
  return {rescaled(graph, map, params.settings)};
}

Graph apply_arch_params(const Graph& graph, const Value& arch_params) {
  return changed(graph, graph, arch_params);
}

Model apply_arch_params(const Model& model, const Value& arch_params) {
  return changed(model, model.graph, arch_params);
}

}  // namespace vega
