#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "vega/primitives.hpp"

namespace vega {

/// A position in `Graph::nodes()`.
using NodeId = int;

struct WeightSpec {
  /// In full, such as `head.weight`.
  std::string name;
  /// In PyTorch's layout.
  Shape shape;
  /// False for running statistics.
  bool trainable = true;
};

struct Node {
  /// Unique: the module's dotted path, which is also the prefix of its weights' names.
  std::string name;
  Primitive op;
  std::vector<NodeId> inputs;
  /// Of one sample's output: channels, height and width, or features.
  Shape shape;
  /// In the order weight, bias, running_mean, running_var, less those that the node lacks.
  std::vector<WeightSpec> weights;
};

/// A model's structure. A node comes after its inputs.
class Graph {
 public:
  /// Appends a node and infers its shape and weights. Inputs that do not suit `op` are an InputError.
  NodeId add(std::string name, Primitive op, std::vector<NodeId> inputs = {});
  void set_outputs(std::vector<NodeId> outputs);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const Node& node(NodeId id) const { return nodes_.at(id); }
  /// The `op::Input` nodes, in the order of `Batch::inputs`.
  [[nodiscard]] std::vector<NodeId> inputs() const;
  [[nodiscard]] const std::vector<NodeId>& outputs() const { return outputs_; }

  [[nodiscard]] std::int64_t parameter_count() const;
  /// For one sample.
  [[nodiscard]] std::int64_t multiply_accumulates() const;

 private:
  std::vector<Node> nodes_;
  std::vector<NodeId> outputs_;
};

}  // namespace vega
