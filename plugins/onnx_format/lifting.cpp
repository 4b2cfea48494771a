#include "plugins/onnx_format/lifting.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "vega/schema.hpp"

namespace vega::onnx_format {
namespace {

/// For an image whose height and width the file leaves free, when only the weights are wanted.
constexpr std::int64_t kUsualSide = 224;

const Rules& rules() {
  static const Rules all = [] {
    Rules merged = layer_rules();
    merged.merge(shape_rules());
    return merged;
  }();
  return all;
}

/// The path of the PyTorch module that an operator came from, as far as the exporter has left it.
std::string module_path(const Operator& op) {
  constexpr std::string_view kWeight = ".weight";
  if (op.inputs.size() > 1 && op.inputs[1].ends_with(kWeight) && op.inputs[1].size() > kWeight.size())
    return op.inputs[1].substr(0, op.inputs[1].size() - kWeight.size());
  if (!op.name.starts_with('/')) return op.name.empty() ? op.type : op.name;
  // Such as /layer1/layer1.0/conv1/Conv, where a numbered module repeats its parent's name.
  std::string path;
  std::string repeated;
  for (const std::string part : std::filesystem::path(op.name).parent_path().relative_path()) {
    path = join_name(path, part.substr(part.starts_with(repeated) ? repeated.size() : 0));
    repeated = part + ".";
  }
  return path.empty() ? op.type : path;
}

}  // namespace

void Lifter::check_support() const {
  constexpr int kOldestOpset = 7;
  std::set<std::string> unknown;
  for (const Operator& op : document_.operators) {
    if (!rules().contains(op.type)) unknown.insert(op.type);
  }
  require(unknown.empty(), "these operators are not supported: {}", fmt::join(unknown, ", "));
  require(opset() >= kOldestOpset, "opset {} is older than {}, the oldest supported", opset(), kOldestOpset);
  require(!document_.inputs.empty(), "the model has no input");
}

void Lifter::add_input(const Port& port, const Shape& sample) {
  require(port.element == Element::f32, "the input '{}' must hold real numbers", port.name);
  const std::size_t rank = port.shape.size();
  require((rank == 2 || rank == 4) && port.shape[1] != kFree,
          "the input '{}' must be batch x features or batch x channels x height x width, with a fixed second "
          "size",
          port.name);
  Shape shape(port.shape.begin() + 1, port.shape.end());
  std::ranges::replace(shape, kFree, kUsualSide);
  if (shape.size() == 3 && sample.size() == 3) shape = {shape[0], sample[1], sample[2]};
  flows_[port.name] = {model_.graph.add(unused_name("input:" + port.name), op::Input{DType::f32, shape}),
                       shape};
}

Model Lifter::run(const Shape& sample) {
  check_support();
  for (const Port& port : document_.inputs) add_input(port, sample);
  for (const Port& port : document_.outputs) readers_.emplace(port.name, nullptr);
  for (const Operator& op : document_.operators) {
    for (const std::string& input : op.inputs) readers_.emplace(input, &op);
  }
  for (const Operator& op : document_.operators) {
    op_ = &op;
    output_ = op.outputs[0];
    if (flows_.contains(output_)) continue;
    try {
      rules().at(op.type)(*this);
    } catch (const InputError& error) {
      throw InputError(Origin(), "the {} '{}': {}", op.type, op.name.empty() ? op.outputs[0] : op.name,
                       error.what());
    }
  }
  std::vector<NodeId> outputs;
  outputs.reserve(document_.outputs.size());
  for (const Port& port : document_.outputs) outputs.push_back(settle(flow_named(port.name)));
  model_.graph.set_outputs(outputs);
  return std::move(model_);
}

bool Lifter::has(std::size_t input) const {
  return input < op_->inputs.size() && !op_->inputs[input].empty();
}
bool Lifter::is_constant(std::size_t input) const {
  return has(input) && constants_.contains(op_->inputs[input]);
}

const Flow& Lifter::flow_named(const std::string& name) const {
  require(flows_.contains(name), "'{}' is not computed from the model's input", name);
  return flows_.at(name);
}

const Flow& Lifter::flow(std::size_t input) const {
  require(has(input), "it lacks its input {}", input + 1);
  return flow_named(op_->inputs[input]);
}

std::vector<Flow> Lifter::flows() const {
  std::vector<Flow> all = {flow()};
  while (all.size() < op_->inputs.size()) all.push_back(flow(all.size()));
  return all;
}

const Tensor* Lifter::constant_named(const std::string& name) const {
  return constants_.contains(name) ? &constants_.at(name) : nullptr;
}

const Tensor& Lifter::constant(std::size_t input, std::optional<DType> dtype) const {
  require(is_constant(input), "its input {} must be a constant", input + 1);
  const Tensor& tensor = constants_.at(op_->inputs[input]);
  require(!dtype || tensor.dtype == dtype, "its input {} has the wrong type", input + 1);
  return tensor;
}

double Lifter::number(std::string_view attribute, double absent) const {
  return op_->attributes.contains(attribute) ? op_->attributes[attribute].as_double() : absent;
}

std::int64_t Lifter::integer(std::string_view attribute, std::int64_t absent) const {
  return op_->attributes.contains(attribute) ? op_->attributes[attribute].as_int() : absent;
}

Shape Lifter::integers(std::string_view attribute, std::optional<std::size_t> input,
                       const Shape& absent) const {
  if (input && has(*input)) {
    const auto values = constant(*input, DType::i64).as<std::int64_t>();
    return {values.begin(), values.end()};
  }
  return op_->attributes.contains(attribute) ? Codec<Shape>::read(op_->attributes[attribute]) : absent;
}

std::string Lifter::unused_name(const std::string& name) const {
  // Names go into JSON, which takes only valid text.
  std::string plain = name;
  std::ranges::replace_if(plain, [](unsigned char letter) { return std::isprint(letter) == 0; }, '_');
  if (!model_.graph.find(plain)) return plain;
  return unused_name(fmt::format("{}_{}", plain, model_.graph.nodes().size()));
}

NodeId Lifter::settle(const Flow& flow) {
  const Node& node = model_.graph.node(flow.node);
  // A regressor may have squeezed its one value's axis away.
  const Shape shape = flow.shape.empty() ? Shape{1} : flow.shape;
  if (shape == node.shape) return flow.node;
  return model_.graph.add(unused_name(node.name + ".view"), op::Reshape{shape}, {flow.node});
}

Flow Lifter::add(Primitive primitive, const std::vector<Flow>& inputs, std::vector<Tensor> weights) {
  std::vector<NodeId> ids;
  ids.reserve(inputs.size());
  for (const Flow& input : inputs) ids.push_back(settle(input));
  const NodeId id = model_.graph.add(unused_name(module_path(*op_)), std::move(primitive), ids);
  const Node& node = model_.graph.node(id);
  for (std::size_t i = 0; i < node.weights.size(); ++i) {
    const WeightSpec& spec = node.weights[i];
    require(weights.at(i).shape == spec.shape, "its weight of {} should be {}", to_string(weights[i].shape),
            to_string(spec.shape));
    model_.weights[spec.name] = std::move(weights[i]);
  }
  // A layer that works value by value keeps that squeezed shape.
  return {id, inputs[0].shape.empty() && node.shape == Shape{1} ? Shape() : node.shape};
}

void Lifter::give(Flow result) { flows_[output_] = std::move(result); }
void Lifter::give(Tensor result) { constants_[output_] = std::move(result); }

bool Lifter::is_last() const {
  const auto [begin, end] = readers_.equal_range(output_);
  return std::all_of(begin, end, [](const auto& entry) { return entry.second == nullptr; });
}

std::optional<std::string> Lifter::partner_in(std::string_view type) const {
  if (readers_.count(output_) != 1) return {};
  const Operator* reader = readers_.find(output_)->second;
  if (reader == nullptr || reader->type != type || reader->inputs.size() != 2) return {};
  return reader->inputs[reader->inputs[0] == output_ ? 1 : 0];
}

void Lifter::absorb_reader() { output_ = readers_.find(output_)->second->outputs[0]; }

}  // namespace vega::onnx_format
