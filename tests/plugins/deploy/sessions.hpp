#pragma once

#include <algorithm>
#include <cmath>

#include "tests/core/graph/models.hpp"
#include "vega/backend.hpp"
#include "vega/exporter.hpp"

namespace vega::test {

template <class Op>
std::int64_t count_of(const Graph& graph) {
  return std::ranges::count_if(graph.nodes(),
                               [](const Node& node) { return std::holds_alternative<Op>(node.op); });
}

/// Normal noise, and the integers 0 to 2.
inline Batch noise(const Graph& graph, std::int64_t size) {
  Batch batch = blank_batch(graph, size);
  Rng rng(size);
  for (Tensor& input : batch.inputs) {
    if (input.dtype == DType::f32) std::ranges::generate(input.as<float>(), [&] { return rng.normal(); });
    if (input.dtype == DType::i64)
      std::ranges::generate(input.as<std::int64_t>(), [&] { return rng.below(3); });
  }
  return batch;
}

/// The largest difference from the Native engine on 1 and on 5 samples, as a share of the largest output.
inline double error_of(Session& session, const Model& model) {
  const auto native =
      make_session(*factory().create<Engine>({"Native", {}}), model.graph, model.weights, {5});
  double gap = 0;
  double largest = 1e-3;
  for (const std::int64_t size : {1, 5}) {
    const Batch batch = noise(model.graph, size);
    const Plan::Outputs& expected = native->infer(batch);
    const Plan::Outputs& actual = session.infer(batch);
    for (std::size_t output = 0; output < expected.size(); ++output) {
      if (actual.at(output).size() != expected[output].size()) return HUGE_VAL;
      for (std::size_t i = 0; i < expected[output].size(); ++i) {
        if (!std::isfinite(actual[output][i])) return HUGE_VAL;
        gap = std::max<double>(gap, std::abs(expected[output][i] - actual[output][i]));
        largest = std::max<double>(largest, std::abs(expected[output][i]));
      }
    }
  }
  return gap / largest;
}

inline double exported_error(const Model& model, const ClassSpec& exporter, const char* backend) {
  const TempFolder folder;
  factory().create<Exporter>(exporter)->write(model, folder / "model");
  return error_of(*factory().create<Backend>({backend, {}})->load(folder / "model", model.graph, {5}), model);
}

/// What `random_graph` lacks: uneven windows, tables' layers, and outputs that are images or come twice.
inline Graph odd_graph() {
  Graph graph;
  const auto add = [&](const Primitive& op, const std::vector<NodeId>& inputs) {
    return graph.add(fmt::format("n{}", graph.nodes().size()), op, inputs);
  };
  const NodeId image = graph.add("input:image", op::Input{.shape = {4, 13, 10}});
  const NodeId codes = graph.add("input:codes", op::Input{DType::i64, {2}});
  const NodeId conv = add(op::Conv{6, {3, 2}, {2, 1}, {2, 0}, {2, 1}, 2, true}, {image});
  const NodeId members = add(op::Affine{3}, {add(op::Affine{3}, {add(op::Embedding{3, 4}, {codes})})});
  const NodeId flat = add(op::Reshape{{24}}, {members});
  graph.set_outputs({add(op::Softmax{}, {add(op::GroupNorm{2}, {flat})}), conv, conv,
                     add(op::BatchNorm{}, {conv}), add(op::Softmax{}, {conv}),
                     add(op::AdaptiveAvgPool{{3, 4}}, {conv}), add(op::AdaptiveAvgPool{{1, 3}}, {conv}),
                     add(op::Pool{op::Pool::Kind::average, {3, 2}, {2, 1}, {1, 0}, false}, {conv}),
                     add(op::Zero{2}, {conv}), add(op::Add{}, {conv, conv, conv})});
  return graph;
}

}  // namespace vega::test
