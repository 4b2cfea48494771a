#include "vega/folding.hpp"

#include <cmath>

namespace vega {
namespace {

/// How often each node is read on the way to an output. An input always counts as read.
std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.nodes().size());
  for (const NodeId id : graph.outputs()) ++readers[id];
  for (const NodeId id : graph.inputs()) ++readers[id];
  for (NodeId id = std::ssize(graph.nodes()); id-- > 0;) {
    if (readers[id] == 0) continue;
    for (const NodeId input : graph.node(id).inputs) ++readers[input];
  }
  return readers;
}

bool* bias_of(Primitive& op) {
  if (auto* conv = std::get_if<op::Conv>(&op)) return &conv->bias;
  if (auto* linear = std::get_if<op::Linear>(&op)) return &linear->bias;
  return nullptr;
}

void absorb(const Model& model, NodeId norm_id, std::span<float> weight, std::span<float> bias) {
  const auto& norm = std::get<op::BatchNorm>(model.graph.node(norm_id).op);
  const auto of_norm = [&](std::size_t index) { return model.weight(norm_id, index).as<float>(); };
  const auto mean = of_norm(norm.affine ? 2 : 0);
  const auto variance = of_norm(norm.affine ? 3 : 1);
  const std::size_t row = weight.size() / bias.size();
  for (std::size_t channel = 0; channel < bias.size(); ++channel) {
    const double scale = (norm.affine ? of_norm(0)[channel] : 1.0) / std::sqrt(variance[channel] + norm.eps);
    for (float& value : weight.subspan(channel * row, row)) value *= scale;
    bias[channel] = ((bias[channel] - mean[channel]) * scale) + (norm.affine ? of_norm(1)[channel] : 0.0);
  }
}

}  // namespace

Model fold_for_inference(const Model& model) {
  const std::vector<Node>& nodes = model.graph.nodes();
  const std::vector<int> readers = count_readers(model.graph);
  std::map<NodeId, NodeId> norm_after;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    if (readers[id] == 0 || !std::holds_alternative<op::BatchNorm>(nodes[id].op)) continue;
    const NodeId layer = nodes[id].inputs[0];
    if (Primitive op = nodes[layer].op; bias_of(op) != nullptr && readers[layer] == 1) norm_after[layer] = id;
  }

  Model folded;
  std::vector<NodeId> moved(nodes.size());
  const auto moved_all = [&](std::vector<NodeId> ids) {
    for (NodeId& id : ids) id = moved[id];
    return ids;
  };
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    const Node& node = nodes[id];
    if (readers[id] == 0) continue;
    const bool absorbed = !node.inputs.empty() && norm_after.contains(node.inputs[0]);
    if (absorbed || std::holds_alternative<op::Dropout>(node.op)) {
      moved[id] = moved[node.inputs[0]];
      continue;
    }
    Primitive op = node.op;
    if (norm_after.contains(id)) *bias_of(op) = true;
    moved[id] = folded.graph.add(node.name, std::move(op), moved_all(node.inputs));
    for (std::size_t i = 0; i < node.weights.size(); ++i)
      folded.weights[node.weights[i].name] = model.weight(id, i);
    if (!norm_after.contains(id)) continue;
    const std::vector<WeightSpec>& specs = folded.graph.node(moved[id]).weights;
    Tensor& bias = folded.weights.try_emplace(specs[1].name, DType::f32, specs[1].shape).first->second;
    absorb(model, norm_after.at(id), folded.weights.at(specs[0].name).as<float>(), bias.as<float>());
  }
  folded.graph.set_outputs(moved_all(model.graph.outputs()));
  return folded;
}

}  // namespace vega
