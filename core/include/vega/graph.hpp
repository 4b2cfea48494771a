#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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
  bool operator==(const WeightSpec&) const = default;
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
  /// For one sample. Only convolutions, linear layers and plugins' operations have any.
  std::int64_t multiply_accumulates = 0;
};

/// `path.name`, or the one of the two that is not empty.
std::string join_name(std::string_view path, std::string_view name);

/// A model's structure. A node comes after its inputs.
class Graph {
 public:
  static constexpr std::int64_t kMaxNodes = 20'000;
  /// The most values in all weights together, and in one layer's output for one sample.
  static constexpr std::int64_t kMaxValues = 1'000'000'000;

  /// Appends a node and infers its shape and weights. Inputs that do not suit `op` are an InputError.
  NodeId add(std::string name, Primitive op, std::vector<NodeId> inputs = {});
  void set_outputs(std::vector<NodeId> outputs);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const Node& node(NodeId id) const { return nodes_.at(id); }
  [[nodiscard]] std::optional<NodeId> find(std::string_view name) const;
  /// The `op::Input` nodes, in the order of `Batch::inputs`.
  [[nodiscard]] std::vector<NodeId> inputs() const;
  [[nodiscard]] const std::vector<NodeId>& outputs() const { return outputs_; }

  /// Trainable values, so without running statistics.
  [[nodiscard]] std::int64_t parameter_count() const;
  /// For one sample.
  [[nodiscard]] std::int64_t multiply_accumulates() const;

 private:
  std::vector<Node> nodes_;
  std::vector<NodeId> outputs_;
  std::map<std::string, NodeId, std::less<>> by_name_;
  std::int64_t weight_values_ = 0;
};

}  // namespace vega
