#include "vega/plugin.hpp"
#include "vega/search_space.hpp"

namespace {

/// The shapes of an Mlp that stay within a number of weights, each layer as wide as the last or half that.
class MlpShapes final : public vega::SearchSpace {
 public:
  struct Params {
    std::int64_t max_weights = 100'000;
    int max_depth = 3;
    void describe(vega::Schema& s) {
      s.field("max_weights", max_weights, "Biases included.").at_least(1).at_most(1e9);
      s.field("max_depth", max_depth, "The most hidden layers.").at_least(1).at_most(8);
    }
  };
  MlpShapes(Params params, const Context& context) : params_(params) {
    const vega::Graph* graph = context.graph;
    if (graph == nullptr) throw vega::ParameterError("", "the step needs a model");
    outputs_ = vega::element_count(graph->node(graph->outputs()[0]).shape);
    const std::int64_t inputs = vega::element_count(graph->node(graph->inputs()[0]).shape);
    for (std::int64_t width = kNarrowest; width <= params.max_weights; width *= 2) grow({}, inputs, width, 0);
    if (shapes_.empty()) throw vega::ParameterError("max_weights", "no network is so small");
  }

  [[nodiscard]] vega::ParameterSpace parameters() const override {
    const vega::Value hidden =
        vega::Value::Map{{"key", "network.hidden"}, {"type", "CATEGORY"}, {"range", shapes_}};
    return vega::ParameterSpace(vega::Value::Map{{"hyperparameters", vega::Value::List{hidden}}});
  }

 private:
  static constexpr std::int64_t kNarrowest = 8;

  void grow(vega::Value::List shape, std::int64_t inputs, std::int64_t width, std::int64_t weights) {
    weights += (inputs + 1) * width;
    if (width < kNarrowest || std::ssize(shape) == params_.max_depth || weights > params_.max_weights) return;
    shape.emplace_back(width);
    if (weights + ((width + 1) * outputs_) <= params_.max_weights) shapes_.emplace_back(shape);
    for (const std::int64_t next : {width, width / 2}) grow(shape, width, next, weights);
  }

  Params params_;
  std::int64_t outputs_ = 0;
  vega::Value::List shapes_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::SearchSpace, MlpShapes>("MyClass", "The shapes of an Mlp within a number of weights.");
}
