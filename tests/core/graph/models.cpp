#include "tests/core/graph/models.hpp"

#include <algorithm>
#include <cmath>

#include "tests/plugins/native_engine/reference.hpp"

namespace vega::test {

Signature images(const Shape& shape, std::int64_t classes) {
  return {.inputs = {{"image", DType::f32, shape}}, .outputs = classes};
}

Graph graph_of(const std::string& description, const Signature& signature) {
  return build_graph(factory(), yaml(description), signature);
}

std::string error_of(const std::string& description, const Signature& signature) {
  return input_error([&] { graph_of(description, signature); });
}

std::map<std::string, Shape> weight_shapes(const Graph& graph) {
  std::map<std::string, Shape> shapes;
  for (const Node& node : graph.nodes()) {
    for (const WeightSpec& weight : node.weights) shapes.emplace(weight.name, weight.shape);
  }
  return shapes;
}

Shape shape_of(const Graph& graph, const std::string& node) {
  return graph.node(graph.find(node).value()).shape;
}

Model with_random_weights(Graph graph, std::uint64_t seed) {
  Rng rng(seed);
  Model model{std::move(graph), {}};
  for (const auto& [name, shape] : weight_shapes(model.graph)) {
    Tensor& tensor = model.weights[name] = Tensor(DType::f32, shape);
    const bool scales = shape.size() == 1 && (name.ends_with("weight") || name.ends_with("var"));
    const std::int64_t fan_in = element_count(shape) / shape[0];
    const double bound = shape.size() == 1 ? 0.3 : std::sqrt(5.0 / static_cast<double>(fan_in));
    for (float& value : tensor.as<float>()) value = static_cast<float>(scales + rng.uniform(-bound, bound));
  }
  return model;
}

std::vector<double> run(const Model& model) {
  const Graph& graph = model.graph;
  Rng rng(0);
  double margin = 0;
  std::vector<Variable> values(graph.nodes().size());
  for (NodeId id = 0; id < std::ssize(values); ++id) {
    const Node& node = graph.node(id);
    if (node.inputs.empty()) {
      values[id].value.resize(element_count(node.shape));
      std::ranges::generate(values[id].value, [&] { return rng.normal(); });
      continue;
    }
    Application step{.graph = &graph,
                     .node = &node,
                     .batch = 1,
                     .training = false,
                     .output = &values[id],
                     .margin = &margin};
    for (const NodeId input : node.inputs) step.inputs.push_back(&values[input]);
    std::vector<Variable> weights(node.weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::span<const float> floats = model.weight(id, i).as<float>();
      weights[i].value.assign(floats.begin(), floats.end());
      step.weights.push_back(&weights[i]);
    }
    apply(step);
  }
  std::vector<double> outputs;
  for (const NodeId id : graph.outputs()) std::ranges::copy(values[id].value, std::back_inserter(outputs));
  return outputs;
}

double difference(const Model& first, const Model& second) {
  const std::vector<double> expected = run(first);
  const std::vector<double> actual = run(second);
  if (actual.size() != expected.size()) return HUGE_VAL;
  double gap = 0;
  double largest = 1e-30;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(expected[i] - actual[i])) return HUGE_VAL;
    gap = std::max(gap, std::abs(expected[i] - actual[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return gap / largest;
}

}  // namespace vega::test
