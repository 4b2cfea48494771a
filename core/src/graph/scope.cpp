// Lowering a description to a graph.

#include <algorithm>

#include "graph/saved_graph.hpp"
#include "vega/class_factory.hpp"
#include "vega/log.hpp"
#include "vega/model.hpp"
#include "vega/network.hpp"
#include "vega/operation.hpp"

namespace vega {
namespace {

bool is_known(const Origin& origin) { return !origin.file.empty(); }

const ClassInfo& network_or_operation(const ClassFactory& factory, const Value& type) {
  for (const std::string_view kind : {Network::kKind, Operation::kKind}) {
    if (const ClassInfo* info = factory.find(kind, type.as_string())) return *info;
  }
  std::vector<std::string> known;
  for (const ClassInfo* info : factory.classes()) {
    if (info->kind == Network::kKind || info->kind == Operation::kKind) known.push_back(info->name);
  }
  throw InputError(type.origin(), "there is no network named '{}'{}", type, suggest(type.as_string(), known));
}

bool is_saved_graph(const Value& description) {
  return description.is_map() && description["type"] == Value(kSavedGraph);
}

/// Runs `action`, and starts the message of an InputError with `origin`.
template <class Action>
auto located(const Origin& origin, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(origin, "{}", error.what());
  }
}

}  // namespace

struct Scope::State {
  const ClassFactory& factory;
  const Signature& signature;
  Graph graph;
  int descriptions = 0;
  /// The last width that the config gave to what may be a final layer.
  std::int64_t given_width = 0;
  Origin given_width_origin;

  void check_output(const Origin& model) const {
    if (signature.outputs == 0) return;
    const std::string need = signature.task == Task::classification
                                 ? fmt::format("the data has {} classes", signature.outputs)
                                 : fmt::format("the data needs {}", signature.outputs);
    if (graph.outputs().size() != 1) {
      throw InputError(model, "the model gives {} separate outputs, but must give one; {}",
                       graph.outputs().size(), need);
    }
    const Shape& shape = graph.node(graph.outputs().front()).shape;
    if (shape == Shape{signature.outputs}) return;
    throw InputError(shape == Shape{given_width} ? given_width_origin : model,
                     "the model gives {} values, but {}{}", to_string(shape), need,
                     shape.size() == 1 ? "" : "; it must end in a flat layer");
  }
};

Scope Scope::operator/(std::string_view name) const {
  Scope inner = *this;
  inner.path_ = join_name(path_, name);
  return inner;
}

NodeId Scope::add(std::string_view name, Primitive op, NodeIds inputs) const {
  return located(description_->origin(),
                 [&] { return state_->graph.add(join_name(path_, name), std::move(op), std::move(inputs)); });
}

NodeId Scope::add(std::string_view name, Primitive op, NodeId input) const {
  return add(name, std::move(op), NodeIds{input});
}

NodeId Scope::flatten(std::string_view name, NodeId input) const {
  return shape(input).size() == 1 ? input : add(name, op::Reshape{{element_count(shape(input))}}, input);
}

NodeIds Scope::child(std::string_view name, const Value& description, const NodeIds& inputs) const {
  Value own = spelt_out(description);
  if (!is_known(own.origin())) own.set_origin(description_->origin());
  if (depth_ >= kMaxDepth) throw InputError(own.origin(), "the model nests more than {} deep", kMaxDepth);
  if (++state_->descriptions > kMaxDescriptions) {
    throw InputError(own.origin(), "the model has more than {} parts", kMaxDescriptions);
  }
  Scope inner = *this / name;
  inner.description_ = &own;
  ++inner.depth_;
  return inner.build(own, inputs);
}

NodeIds Scope::chain(const Children& children, NodeIds inputs) const {
  for (const auto& [name, description] : children) inputs = child(name, description, inputs);
  return inputs;
}

NodeIds Scope::build(Value description, const NodeIds& inputs) const {
  if (is_saved_graph(description)) return build_saved_graph(state_->factory, *this, description, inputs);
  if (!description["loss"].is_null()) {
    throw InputError(description["loss"].origin(), "a model cannot have a loss of its own; set trainer.loss");
  }
  description.erase("loss");

  const Value type = description["type"];
  const Value modules = description["modules"];
  if (type.is_null() && modules.is_null()) {
    throw InputError(description.origin(), "a model's description needs 'type' or 'modules'");
  }
  const ClassInfo* info = type.is_null() ? nullptr : &network_or_operation(state_->factory, type);
  // Vega's expanded descriptions label each module with the name that its place gives it anyway.
  if (!description["name"].is_map() && (info == nullptr || !info->declares("name")))
    description.erase("name");

  if (info != nullptr && (modules.is_null() || info->declares("modules"))) {
    if (info->kind == Network::kKind) return build_class(description, inputs);
    const ClassSpec spec = ClassSpec::flat(description);
    return {add("", op::Custom{info->name, spec.params, state_->factory.create<Operation>(spec)}, inputs)};
  }
  if (info != nullptr) log::warn_once(type.origin(), "this is no connection, so 'modules' run in sequence");
  return chain(list_children(modules, description.erase("type").erase("modules")), inputs);
}

NodeIds Scope::build_class(const Value& description, const NodeIds& inputs) const {
  const auto network = state_->factory.create<Network>(ClassSpec::flat(description));
  try {
    return network->build(*this, inputs);
  } catch (const ParameterError& error) {
    throw InputError(origin_of(error.parameter()), "{}: {}", description["type"], error.what());
  }
}

const Origin& Scope::origin_of(std::string_view parameter) const {
  const Origin& origin = (*description_)[parameter].origin();
  return is_known(origin) ? origin : description_->origin();
}

Shape Scope::shape(NodeId node) const { return state_->graph.node(node).shape; }
const Signature& Scope::signature() const { return state_->signature; }

std::int64_t Scope::codes(NodeId node) const {
  // The inputs are the first nodes.
  return node < std::ssize(signature().inputs) ? signature().inputs[node].codes : 0;
}

std::int64_t Scope::output_width(std::optional<std::int64_t> given, std::string_view parameter) const {
  if (given) {
    state_->given_width = *given;
    state_->given_width_origin = origin_of(parameter);
  } else if (signature().outputs == 0) {
    throw ParameterError(parameter, "there is no data to take the number of outputs from");
  }
  return given.value_or(signature().outputs);
}

void Scope::check_channels(NodeId input, std::optional<std::int64_t> given,
                           std::string_view parameter) const {
  if (!given || *given == channels(input)) return;
  throw ParameterError(parameter, "{} is {}, but the input is {}; leave it out to have it inferred",
                       parameter, *given, to_string(shape(input)));
}

Graph build_graph(const ClassFactory& factory, const Value& description, const Signature& signature) {
  Value model = description;
  if (model.is_map()) model.erase("_arch_params");
  Scope::State state{factory, signature};
  Scope root(state);
  root.description_ = &model;

  NodeIds inputs;
  const bool own_inputs = signature.inputs.empty() && is_saved_graph(model);
  for (const InputSpec& input : own_inputs ? saved_inputs(model) : signature.inputs) {
    inputs.push_back(
        root.add(std::string(kInputPrefix) + input.name, op::Input{input.dtype, input.shape}, NodeIds{}));
  }
  const NodeIds outputs = root.child("", model, inputs);
  located(model.origin(), [&] { state.graph.set_outputs(outputs); });
  state.check_output(model.origin());
  return std::move(state.graph);
}

}  // namespace vega
