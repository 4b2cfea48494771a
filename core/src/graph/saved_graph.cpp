// A graph as a flat, versioned description. Each primitive declares its fields once, for both directions.

#include "graph/saved_graph.hpp"

#include <algorithm>
#include <map>

#include "vega/class_factory.hpp"
#include "vega/model.hpp"
#include "vega/operation.hpp"

namespace vega {
namespace {

constexpr int kVersion = 1;

using Names = std::vector<std::string>;

/// In the order of `Primitive`'s alternatives.
const Names kOpNames = {
    "Input",      "Conv",      "Linear",  "BatchNorm", "GroupNorm", "Pool", "AdaptiveAvgPool",
    "Activation", "Softmax",   "Dropout", "Reshape",   "Add",       "Mul",  "Concat",
    "Zero",       "Embedding", "Affine",  "Custom"};

Names names_of(DType /*tag*/) { return {"u8", "f32", "i64"}; }
Names names_of(op::Init /*tag*/) { return {"standard", "kaiming_fan_out", "small_normal"}; }
Names names_of(op::Affine::Start /*tag*/) { return {"ones", "signs", "ramps"}; }
Names names_of(op::Pool::Kind /*tag*/) { return {"max", "average"}; }
Names names_of(op::Activation::Kind /*tag*/) {
  return {"relu", "relu6", "leaky_relu", "hswish", "hsigmoid", "sigmoid", "tanh", "silu"};
}

std::size_t position(const Names& names, const Value& name) {
  const auto found = std::ranges::find(names, name.as_string());
  if (found != names.end()) return found - names.begin();
  throw InputError(name.origin(), "'{}' is not a valid choice{}", name, suggest(name.as_string(), names));
}

template <class Enum>
concept Named = requires(Enum tag) { names_of(tag); };

}  // namespace

template <Named Enum>
struct Codec<Enum> {
  static std::string name() { return "string"; }
  static Enum read(const Value& value) { return static_cast<Enum>(position(names_of(Enum{}), value)); }
  static Value write(Enum value) { return names_of(value).at(static_cast<std::size_t>(value)); }
};

namespace {

template <class Window>
void declare_window(Schema& s, Window& op) {
  s.field("kernel", op.kernel, {});
  s.field("stride", op.stride, {});
  s.field("padding", op.padding, {});
}

template <class Op>
  requires std::is_empty_v<Op>
void declare(Schema& /*s*/, Op& /*op*/) {}

void declare(Schema& s, op::Input& op) {
  s.field("dtype", op.dtype, {});
  s.field("shape", op.shape, {});
}
void declare(Schema& s, op::Conv& op) {
  s.field("out_channels", op.out_channels, {});
  declare_window(s, op);
  s.field("dilation", op.dilation, {});
  s.field("groups", op.groups, {});
  s.field("bias", op.bias, {});
  s.field("init", op.init, {});
}
void declare(Schema& s, op::Linear& op) {
  s.field("out_features", op.out_features, {});
  s.field("bias", op.bias, {});
  s.field("init", op.init, {});
}
void declare(Schema& s, op::BatchNorm& op) {
  s.field("eps", op.eps, {});
  s.field("momentum", op.momentum, {});
  s.field("affine", op.affine, {});
}
void declare(Schema& s, op::GroupNorm& op) {
  s.field("groups", op.groups, {});
  s.field("eps", op.eps, {});
  s.field("affine", op.affine, {});
}
void declare(Schema& s, op::Pool& op) {
  s.field("kind", op.kind, {});
  declare_window(s, op);
  s.field("count_include_pad", op.count_include_pad, {});
}
void declare(Schema& s, op::AdaptiveAvgPool& op) {
  s.field("size", op.size, {});
  s.field("of_members", op.of_members, {});
}
void declare(Schema& s, op::Activation& op) {
  s.field("kind", op.kind, {});
  if (op.kind == op::Activation::Kind::leaky_relu) s.field("negative_slope", op.negative_slope, {});
}
void declare(Schema& s, op::Dropout& op) { s.field("probability", op.probability, {}); }
void declare(Schema& s, op::Reshape& op) { s.field("shape", op.shape, {}); }
void declare(Schema& s, op::Zero& op) { s.field("stride", op.stride, {}); }
void declare(Schema& s, op::Embedding& op) {
  s.field("codes", op.codes, {});
  s.field("width", op.width, {});
}
void declare(Schema& s, op::Affine& op) {
  s.field("rows", op.rows, {});
  s.field("start", op.start, {});
}
void declare(Schema& s, op::Custom& op) {
  s.field("type", op.type, {});
  s.field("params", op.params, {});
}

template <std::size_t kIndex = 0>
Primitive default_primitive(std::size_t index) {
  if constexpr (kIndex + 1 < std::variant_size_v<Primitive>) {
    if (index != kIndex) return default_primitive<kIndex + 1>(index);
  }
  return Primitive(std::in_place_index<kIndex>);
}

struct SavedNode {
  std::string name;
  Primitive op;
  Value inputs;
};

SavedNode read_node(const Value& entry) {
  SavedNode node{.op = default_primitive(position(kOpNames, entry.required("op")))};
  // Which fields an activation has depends on its kind.
  if (auto* activation = std::get_if<op::Activation>(&node.op)) {
    activation->kind = Codec<op::Activation::Kind>::read(entry.required("kind"));
  }
  std::string op_name;
  Schema schema;
  schema.field("name", node.name, {}).required();
  schema.field("op", op_name, {});
  schema.field("inputs", node.inputs, {});
  std::visit([&](auto& op) { declare(schema, op); }, node.op);
  schema.read(entry, entry["op"].as_string());
  return node;
}

Value names_at(const Graph& graph, const NodeIds& ids) {
  Value names = Value::List{};
  for (const NodeId id : ids) names.push_back(graph.node(id).name);
  return names;
}

Value write_node(const Graph& graph, const Node& node) {
  Value entry = Value::Map{{"name", node.name}, {"op", kOpNames.at(node.op.index())}};
  if (!node.inputs.empty()) entry.set("inputs", names_at(graph, node.inputs));
  Primitive op = node.op;
  Schema schema;
  std::visit([&](auto& primitive) { declare(schema, primitive); }, op);
  for (const FieldInfo& field : schema.fields()) entry.set(field.name, field.default_value);
  return entry;
}

struct SavedGraph {
  std::string type;
  int version = 0;
  Value nodes;
  Value outputs;

  void describe(Schema& s) {
    s.field("type", type, {});
    s.field("version", version, {}).at_least(1);
    s.field("nodes", nodes, {}).required();
    s.field("outputs", outputs, {}).required();
  }
};

SavedGraph read_saved(const Value& description) {
  const Value& version = description.required("version");
  if (version.as_int() > kVersion) {
    throw InputError(version.origin(),
                     "this model was saved by a newer vega, in format {}; this one reads {}", version,
                     kVersion);
  }
  return read_params<SavedGraph>(description, "a saved graph");
}

/// Height and width may differ from the saved ones, where the layers allow it.
void check_input(const Value& entry, const Shape& saved, const Shape& given) {
  if (saved == given || (saved.size() == 3 && given.size() == 3 && saved[0] == given[0])) return;
  throw InputError(entry.origin(), "the saved model takes {}, but its input is {}", to_string(saved),
                   to_string(given));
}

}  // namespace

Value describe(const Graph& graph) {
  Value nodes = Value::List{};
  for (const Node& node : graph.nodes()) nodes.push_back(write_node(graph, node));
  return Value::Map{{"type", kSavedGraph},
                    {"version", kVersion},
                    {"nodes", std::move(nodes)},
                    {"outputs", names_at(graph, graph.outputs())}};
}

std::vector<InputSpec> saved_inputs(const Value& description) {
  std::vector<InputSpec> inputs;
  const SavedGraph saved = read_saved(description);
  for (const Value& entry : saved.nodes.as_list()) {
    const SavedNode node = read_node(entry);
    const std::size_t prefix = node.name.starts_with(kInputPrefix) ? kInputPrefix.size() : 0;
    if (const auto* input = std::get_if<op::Input>(&node.op)) {
      inputs.push_back({node.name.substr(prefix), input->dtype, input->shape});
    }
  }
  return inputs;
}

NodeIds build_saved_graph(const ClassFactory& factory, const Scope& scope, const Value& description,
                          const NodeIds& inputs) {
  std::map<std::string, NodeId> built;
  const auto ids_of = [&](const Value& names) {
    NodeIds ids;
    for (const Value& name : names.as_list()) {
      const auto found = built.find(name.as_string());
      if (found == built.end()) throw InputError(name.origin(), "no earlier node is named '{}'", name);
      ids.push_back(found->second);
    }
    return ids;
  };

  const SavedGraph saved = read_saved(description);
  std::size_t inputs_taken = 0;
  for (const Value& entry : saved.nodes.as_list()) {
    SavedNode node = read_node(entry);
    if (built.contains(node.name)) throw InputError(entry.origin(), "two nodes are named '{}'", node.name);
    if (const auto* input = std::get_if<op::Input>(&node.op)) {
      if (inputs_taken == inputs.size()) {
        throw InputError(entry.origin(), "the saved model has more inputs than the {} given", inputs.size());
      }
      check_input(entry, input->shape, scope.shape(inputs[inputs_taken]));
      built.emplace(node.name, inputs[inputs_taken++]);
      continue;
    }
    if (auto* custom = std::get_if<op::Custom>(&node.op)) {
      custom->operation = factory.create<Operation>({entry.required("type"), custom->params});
    }
    built.emplace(node.name, scope.add(node.name, std::move(node.op), ids_of(node.inputs)));
  }
  if (inputs_taken < inputs.size()) {
    throw InputError(description.origin(), "the saved model has fewer inputs than the {} given",
                     inputs.size());
  }
  return ids_of(saved.outputs);
}

}  // namespace vega
