// Search spaces over the widths of a model's layers.

#include <algorithm>
#include <cmath>
#include <functional>

#include "plugins/prune_space/prune_searches.hpp"
#include "vega/pruning.hpp"
#include "vega/search_space.hpp"

namespace vega {
namespace {

const Graph& model_of(const SearchSpace::Context& context) {
  if (context.graph == nullptr) throw ParameterError("", "the step needs a model to make this space from");
  return *context.graph;
}

/// A section with one hyperparameter for each convolution for which `range` gives a range.
Value for_convolutions(const Graph& graph, std::string_view kind, std::string_view type,
                       const std::function<Value(NodeId)>& range) {
  Value parameters;
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.node(id);
    if (!std::holds_alternative<op::Conv>(node.op) || range(id).is_null()) continue;
    const std::string key =
        fmt::format("network._arch_params.{}.{}", kind, join_name(node.name, "out_channels"));
    parameters.push_back(Value::Map{{"key", key}, {"type", type}, {"range", range(id)}});
  }
  if (parameters.is_null())
    throw ParameterError("", "the model has no convolution whose width can be searched");
  return Value::Map{{"hyperparameters", parameters}};
}

class GeneratedSpace : public SearchSpace {
 public:
  explicit GeneratedSpace(const Value& section) : space_(section) {}
  [[nodiscard]] ParameterSpace parameters() const override { return space_; }

 private:
  ParameterSpace space_;
};

class PruneSearchSpace final : public GeneratedSpace {
 public:
  struct Params {
    double prune_ratio = 0.2;
    void describe(Schema& s) {
      s.field("prune_ratio", prune_ratio, "The chance that a sample halves a layer.").at_least(0).at_most(1);
    }
  };

  PruneSearchSpace(Params params, const Context& context)
      : GeneratedSpace(masks(model_of(context)).set("prune_ratio", params.prune_ratio)) {}

 private:
  static Value masks(const Graph& graph) {
    return for_convolutions(graph, "Prune", "HALF", [&](NodeId id) {
      return is_depthwise(graph, id) ? Value() : Value().push_back(graph.node(id).shape[0]);
    });
  }
};

class BackboneNasSearchSpace final : public GeneratedSpace {
 public:
  explicit BackboneNasSearchSpace(const Context& context)
      : GeneratedSpace(for_convolutions(model_of(context), "double_channels", "CATEGORY",
                                        [](NodeId /*id*/) { return Value::List{0, 1, 2}; })) {}
};

class WidthSearchSpace final : public GeneratedSpace {
 public:
  struct Params {
    int round_to = 8;
    std::vector<double> percent{0, 100};

    void describe(Schema& s) {
      s.field("round_to", round_to, "Widths are multiples of this, or finer in a narrow layer.").at_least(1);
      s.field("keep_percent", percent, "The least and the most that a layer keeps. From 0, blocks may go.")
          .at_least(0)
          .at_most(100);
    }
  };

  WidthSearchSpace(const Params& params, const Context& context)
      : GeneratedSpace(widths(model_of(context), params)) {}

 private:
  /// In units.
  static std::vector<std::int64_t> choices(const ChannelGroup& group, bool removable, const Params& params) {
    std::int64_t round_to = params.round_to;
    while (round_to > 1 && round_widths(group, round_to).size() < 2) round_to /= 2;
    std::vector<std::int64_t> all = round_widths(group, round_to);
    if (removable && params.percent[0] == 0) all.insert(all.begin(), 0);
    const auto nearest = [&](double percent) {
      const double wanted = percent / 100 * static_cast<double>(all.back());
      return std::ranges::min_element(all, {}, [&](double width) { return std::abs(width - wanted); });
    };
    return {nearest(params.percent[0]), nearest(params.percent[1]) + 1};
  }

  static Value widths(const Graph& graph, const Params& params) {
    if (params.percent.size() != 2 || params.percent[0] > params.percent[1])
      throw ParameterError("keep_percent", "expected [least, most]");
    const ChannelMap map = map_channels(graph);
    const std::vector<Branch> branches = find_branches(graph, map);
    std::map<NodeId, Value> ranges;
    for (std::size_t index = 0; index < map.groups.size(); ++index) {
      const ChannelGroup& group = map.groups[index];
      const NodeId maker = group.members.front().node;
      Value range;
      for (const std::int64_t units :
           choices(group, std::ranges::count(branches, index, &Branch::group) > 0, params))
        range.push_back(units * graph.node(maker).shape[0] / std::ssize(group.units));
      ranges.emplace(maker, range);
    }
    if (ranges.empty()) throw ParameterError("", "the model has no layer whose width can be searched");
    Value parameters;
    for (const auto& [id, range] : ranges) {
      const Node& node = graph.node(id);
      const char* width = std::holds_alternative<op::Conv>(node.op) ? "out_channels" : "out_features";
      const std::string key = "network._arch_params.Keep." + join_name(node.name, width);
      parameters.push_back(Value::Map{{"key", key}, {"type", "CATEGORY"}, {"range", range}});
    }
    return Value::Map{{"hyperparameters", parameters}};
  }
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  vega::register_prune_searches(registry);
  registry.add<vega::SearchSpace, vega::WidthSearchSpace>(
      "WidthSearchSpace", "How many channels to keep, for each set of coupled layers of the step's model.");
  registry.add<vega::SearchSpace, vega::PruneSearchSpace>(
      "PruneSearchSpace", "A mask of the channels to keep, for each convolution of the step's model.");
  registry.add<vega::SearchSpace, vega::BackboneNasSearchSpace>(
      "BackboneNasSearchSpace", "Keeps, halves or doubles each convolution of the step's model.");
}
