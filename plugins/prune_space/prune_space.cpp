// Search spaces over the widths of a model's convolutions.

#include <functional>

#include "vega/plugin.hpp"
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

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::SearchSpace, vega::PruneSearchSpace>(
      "PruneSearchSpace", "A mask of the channels to keep, for each convolution of the step's model.");
  registry.add<vega::SearchSpace, vega::BackboneNasSearchSpace>(
      "BackboneNasSearchSpace", "Keeps, halves or doubles each convolution of the step's model.");
}
