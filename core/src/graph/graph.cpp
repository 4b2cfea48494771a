#include "vega/graph.hpp"

#include "graph/rules.hpp"

namespace vega {
namespace {

std::vector<Shape> input_shapes(const Graph& graph, const Primitive& op, const std::vector<NodeId>& inputs) {
  std::vector<Shape> shapes;
  for (const NodeId id : inputs) {
    if (id < 0 || id >= std::ssize(graph.nodes()))
      throw InputError("has an input that does not come before it");
    const auto* input = std::get_if<op::Input>(&graph.node(id).op);
    const DType dtype = input != nullptr ? input->dtype : DType::f32;
    if (std::holds_alternative<op::Embedding>(op)) {
      if (dtype != DType::i64)
        throw InputError(fmt::format("takes the codes of categories, which '{}' lacks", graph.node(id).name));
    } else if (dtype != DType::f32 && !std::holds_alternative<op::Custom>(op)) {
      throw InputError(fmt::format("takes real numbers, but '{}' holds integers", graph.node(id).name));
    }
    shapes.push_back(graph.node(id).shape);
  }
  return shapes;
}

}  // namespace

std::string join_name(std::string_view path, std::string_view name) {
  return fmt::format("{}{}{}", path, path.empty() || name.empty() ? "" : ".", name);
}

NodeId Graph::add(std::string name, Primitive op, std::vector<NodeId> inputs) {
  if (std::ssize(nodes_) >= kMaxNodes) {
    throw InputError(fmt::format("the model has more than {} layers", kMaxNodes));
  }
  if (find(name)) throw InputError(fmt::format("two layers are named '{}'", name));
  Inferred inferred;
  try {
    inferred = infer(op, input_shapes(*this, op, inputs));
  } catch (const InputError& error) {
    const char* separator = std::holds_alternative<op::Custom>(op) ? ":" : "";
    throw InputError(fmt::format("the layer '{}'{} {}", name, separator, error.what()));
  }

  std::int64_t weight_values = weight_values_;
  for (WeightSpec& weight : inferred.weights) {
    weight.name = join_name(name, weight.name);
    weight_values += element_count(weight.shape);
  }
  if (weight_values > kMaxValues) {
    throw InputError(fmt::format("the model is too large: at '{}' it passes {} weights", name, kMaxValues));
  }

  const auto id = static_cast<NodeId>(nodes_.size());
  weight_values_ = weight_values;
  by_name_.emplace(name, id);
  nodes_.push_back({std::move(name), std::move(op), std::move(inputs), std::move(inferred.shape),
                    std::move(inferred.weights), inferred.multiply_accumulates});
  return id;
}

void Graph::set_outputs(std::vector<NodeId> outputs) {
  if (outputs.empty()) throw InputError("the model has no output");
  for (const NodeId id : outputs) {
    if (id < 0 || id >= std::ssize(nodes_)) throw InputError("an output of the model is none of its layers");
  }
  outputs_ = std::move(outputs);
}

std::optional<NodeId> Graph::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<NodeId> Graph::inputs() const {
  std::vector<NodeId> ids;
  for (NodeId id = 0; id < std::ssize(nodes_); ++id) {
    if (std::holds_alternative<op::Input>(nodes_[id].op)) ids.push_back(id);
  }
  return ids;
}

std::int64_t Graph::parameter_count() const {
  std::int64_t count = 0;
  for (const Node& node : nodes_) {
    for (const WeightSpec& weight : node.weights) count += weight.trainable ? element_count(weight.shape) : 0;
  }
  return count;
}

std::int64_t Graph::multiply_accumulates() const {
  std::int64_t count = 0;
  for (const Node& node : nodes_) count += node.multiply_accumulates;
  return count;
}

}  // namespace vega
