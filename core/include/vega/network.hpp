#pragma once

// Networks turn their parameters into nodes of a graph:
//
//     class Probe final : public vega::SimpleNetwork {
//       vega::NodeId build_one(const vega::Scope& scope, vega::NodeId x) const override {
//         x = scope.add("pool", vega::op::AdaptiveAvgPool{}, x);
//         return scope.add("head", vega::op::Linear{scope.output_width()}, scope.flatten("view", x));
//       }
//     };

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "vega/batch.hpp"
#include "vega/component.hpp"
#include "vega/graph.hpp"
#include "vega/schema.hpp"

namespace vega {

using NodeIds = std::vector<NodeId>;

/// Named descriptions, in the order in which they run.
using Children = Value::Map;

/// A place in the tree of module names, at which nodes are added to the graph that is being built. An empty
/// name stands for the place itself. Errors say where the description of the network at hand was written.
class Scope {
 public:
  static constexpr int kMaxDepth = 32;
  /// The most descriptions that one model may unfold into, each copy of a repeated one counted.
  static constexpr int kMaxDescriptions = 50'000;

  [[nodiscard]] Scope operator/(std::string_view name) const;
  [[nodiscard]] Scope operator/(std::int64_t index) const { return *this / std::to_string(index); }

  [[nodiscard]] NodeId add(std::string_view name, Primitive op, NodeIds inputs) const;
  [[nodiscard]] NodeId add(std::string_view name, Primitive op, NodeId input) const;
  /// Adds a node only if `input` is not flat already.
  [[nodiscard]] NodeId flatten(std::string_view name, NodeId input) const;
  /// Builds any description: a network, a plugin's operation, a list of `modules` or a saved graph.
  [[nodiscard]] NodeIds child(std::string_view name, const Value& description, const NodeIds& inputs) const;
  /// Builds each child on the outputs of the one before.
  [[nodiscard]] NodeIds chain(const Children& children, NodeIds inputs) const;

  [[nodiscard]] Shape shape(NodeId node) const;
  [[nodiscard]] std::int64_t channels(NodeId node) const { return shape(node).front(); }
  [[nodiscard]] const Signature& signature() const;
  /// The `InputSpec::codes` of an input of the model, and 0 for any other node.
  [[nodiscard]] std::int64_t codes(NodeId node) const;
  /// Whether the description of the network at hand has this key.
  [[nodiscard]] bool has_parameter(std::string_view key) const { return description_->contains(key); }

  /// The width of a final layer: what the config has `given`, or else what the data needs. If the model turns
  /// out not to fit the data, the error points at `parameter`.
  [[nodiscard]] std::int64_t output_width(std::optional<std::int64_t> given = {},
                                          std::string_view parameter = {}) const;
  /// Throws a ParameterError if the config has `given` another number of channels than `input` has.
  void check_channels(NodeId input, std::optional<std::int64_t> given, std::string_view parameter) const;

 private:
  struct State;
  friend Graph build_graph(const ClassFactory&, const Value&, const Signature&);

  explicit Scope(State& state) : state_(&state) {}
  [[nodiscard]] NodeIds build(Value description, const NodeIds& inputs) const;
  [[nodiscard]] NodeIds build_class(const Value& description, const NodeIds& inputs) const;
  [[nodiscard]] const Origin& origin_of(std::string_view parameter) const;

  State* state_;
  std::string path_;
  const Value* description_ = nullptr;
  int depth_ = 0;
};

/// A class that a description's `type` can name. `build` may throw a ParameterError, as a constructor may.
/// A network that declares a parameter `modules` is a connection: it decides how its children are joined.
class Network : public Component {
 public:
  static constexpr std::string_view kKind = "network";
  ~Network() override;

  [[nodiscard]] virtual NodeIds build(const Scope& scope, const NodeIds& inputs) const = 0;
};

/// A network with one input and one output. It gets a table's numbers and categories as `table_features`.
class SimpleNetwork : public Network {
 public:
  ~SimpleNetwork() override;

  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const final;
  [[nodiscard]] virtual NodeId build_one(const Scope& scope, NodeId input) const = 0;
};

/// The flat features among `inputs` side by side, with an embedding of `width` for each category.
NodeId table_features(const Scope& scope, const NodeIds& inputs, std::int64_t width = 8);

/// The one node in `inputs`. Any other number is a ParameterError.
NodeId only_input(const NodeIds& inputs);

/// The `entries` that `modules` lists, or without such a list all of them, named by position. A lone listed
/// child gets an empty name, so that it takes its parent's place.
Children list_children(const Value& modules, const Value& entries);

/// One number for both height and width, or a pair.
template <>
struct Codec<op::Extent> {
  static std::string name() { return "int or pair"; }
  static op::Extent read(const Value& value);
  static Value write(const op::Extent& extent) { return Value::list_of(extent); }
};

}  // namespace vega
