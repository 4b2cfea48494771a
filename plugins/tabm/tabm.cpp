// A network for tables, after TabM-mini (Gorishniy, Kotelnikov and Babenko, 2025), with its search space.

#include "vega/network.hpp"
#include "vega/plugin.hpp"
#include "vega/search_space.hpp"
#include "vega/yaml.hpp"

namespace vega {
namespace {

/// The members are the rows of an image, so a 1x1 convolution is a linear layer that they all share. They
/// differ in their own scales and shifts, before the first layer and before the last.
class TabM final : public Network {
 public:
  struct Params {
    std::int64_t width = 128;
    int depth = 2;
    double dropout = 0.1;
    std::int64_t members = 8;
    std::int64_t bins = 8;
    std::int64_t embedding = 8;
    std::string activation = "relu";

    void describe(Schema& s) {
      s.field("width", width, "Of each hidden layer.").at_least(1).at_most(1 << 16);
      s.field("depth", depth, "The number of hidden layers.").at_least(0).at_most(100);
      s.field("dropout", dropout, "The share of each hidden layer dropped in training.").at_least(0).below(1);
      s.field("activation", activation, "relu suits targets with steps, silu smooth ones.")
          .one_of({"relu", "silu"});
      s.field("members", members, "The size of the ensemble.").at_least(1).at_most(1024);
      s.field("bins", bins, "Each number also enters as this many ramps, which rise one after another.")
          .at_least(0)
          .at_most(1024);
      s.field("embedding", embedding, "The width of each category's embedding.").at_least(1).at_most(1024);
    }
  };

  explicit TabM(const Params& params) : params_(params) {}

  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const override {
    NodeIds parts = inputs;
    for (NodeId& part : parts) part = scope.flatten("view", part);
    if (params_.bins > 0 && scope.codes(parts.front()) == 0)
      parts.push_back(ramps(scope / "ramps", parts.front()));
    NodeId x = scope.add("members", op::Affine{params_.members, op::Affine::Start::signs},
                         table_features(scope, parts, params_.embedding));
    for (int i = 0; i < params_.depth; ++i) {
      const Scope layer = scope / "hidden" / i;
      x = layer.add("activation", op::Activation{params_.activation == "relu" ? Kind::relu : Kind::silu},
                    layer.add("", shared_linear(params_.width), x));
      if (params_.dropout > 0) x = layer.add("dropout", op::Dropout{params_.dropout}, x);
    }
    x = scope.add("head.members", op::Affine{params_.members}, x);
    x = scope.add("head", shared_linear(scope.output_width()), x);
    return {scope.flatten("head.view", scope.add("head.mean", op::AdaptiveAvgPool{.of_members = true}, x))};
  }

 private:
  using Kind = op::Activation::Kind;

  static op::Conv shared_linear(std::int64_t width) {
    return {.out_channels = width, .kernel = {1, 1}, .bias = true};
  }

  /// A piecewise linear embedding, with the linear layer that follows.
  [[nodiscard]] NodeId ramps(const Scope& scope, NodeId numbers) const {
    const NodeId lines = scope.add("", op::Affine{params_.bins, op::Affine::Start::ramps}, numbers);
    return scope.flatten("view", scope.add("clip", op::Activation{Kind::hsigmoid}, lines));
  }

  Params params_;
};

class TabMSearchSpace final : public SearchSpace {
 public:
  [[nodiscard]] ParameterSpace parameters() const override {
    return ParameterSpace(parse_yaml(R"(hyperparameters:
      - {key: network.depth, type: INT, range: [0, 3]}
      - {key: network.activation, type: CATEGORY, range: [relu, silu]}
      - {key: network.bins, type: CATEGORY, range: [0, 8, 24]}
      - {key: network.dropout, type: CATEGORY, range: [0, 0.1, 0.3]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [7e-4, 1.5e-2]}
      - {key: trainer.optimizer.params.weight_decay, type: FLOAT_EXP, range: [3e-3, 0.3]})",
                                     "TabMSearchSpace"));
  }
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::Network, vega::TabM>(
      "TabM",
      "For tables: embeddings of numbers and categories, then an ensemble that shares its linear layers.");
  registry.add<vega::SearchSpace, vega::TabMSearchSpace>(
      "TabMSearchSpace", "A TabM's depth, activation, bins and dropout; AdamW's rate and weight decay.");
}
