// Each primitive in ONNX's operators. Only those are used whose meaning is the same in all supported opsets.

#include "plugins/onnx_format/lowering.hpp"

#include <algorithm>

#include "plugins/onnx_format/int8.hpp"
#include "vega/backend.hpp"
#include "vega/folding.hpp"

namespace vega::onnx_format {
namespace {

using Names = std::vector<std::string>;

template <class Window>
Value::Map window(const Window& op) {
  return {{"kernel_shape", Value::list_of(op.kernel)},
          {"strides", Value::list_of(op.stride)},
          {"pads", Value::List{op.padding[0], op.padding[1], op.padding[0], op.padding[1]}}};
}

Shape with_batch(Shape shape) {
  shape.insert(shape.begin(), kFree);
  return shape;
}

/// The `to` x `from` matrix, or its transpose, that averages as adaptive pooling does along one axis.
std::vector<float> averages(std::int64_t from, std::int64_t to, bool transposed) {
  std::vector<float> matrix(from * to);
  for (std::int64_t out = 0; out < to; ++out) {
    const std::int64_t begin = out * from / to;
    const std::int64_t end = (((out + 1) * from) + to - 1) / to;
    for (std::int64_t in = begin; in < end; ++in)
      matrix[transposed ? (in * to) + out : (out * from) + in] = 1.0F / (end - begin);
  }
  return matrix;
}

struct Layer {
  const Model& model;
  NodeId id;
  Names inputs;
  Builder& to;
  Int8& int8;
  const Node& node = model.graph.node(id);

  [[nodiscard]] const Shape& input_shape() const { return model.graph.node(node.inputs[0]).shape; }

  /// In its own shape, or in another of as many values.
  [[nodiscard]] std::string weight(std::size_t index, const Shape& shape = {}) const {
    const WeightSpec& spec = node.weights[index];
    return to.floats(shape.empty() ? spec.shape : shape, model.weight(id, index).as<float>(), spec.name);
  }
  [[nodiscard]] std::string filled(std::int64_t count, float value) const {
    return to.floats({count}, std::vector<float>(count, value));
  }
  [[nodiscard]] std::string reshape(const std::string& tensor, const Shape& shape) const {
    return to.apply("Reshape", {tensor, to.integers(with_batch(shape))});
  }
  [[nodiscard]] Names input_and_weights() const {
    Names names = int8.computes(id) ? int8.weights(id) : Names();
    for (std::size_t i = names.size(); i < node.weights.size(); ++i) names.push_back(weight(i));
    names.insert(names.begin(), inputs[0]);
    return names;
  }

  std::string operator()(const op::Conv& conv) const {
    Value::Map attributes = window(conv);
    attributes.insert(attributes.end(),
                      {{"dilations", Value::list_of(conv.dilation)}, {"group", conv.groups}});
    return to.apply("Conv", input_and_weights(), attributes);
  }

  std::string operator()(const op::Linear& /*linear*/) const {
    return to.apply("Gemm", input_and_weights(), {{"transB", 1}});
  }

  std::string operator()(const op::BatchNorm& norm) const {
    Names names = input_and_weights();
    if (!norm.affine) names.insert(names.begin() + 1, {filled(node.shape[0], 1), filled(node.shape[0], 0)});
    return to.apply("BatchNormalization", names, {{"epsilon", norm.eps}});
  }

  std::string operator()(const op::GroupNorm& norm) const {
    const std::string grouped = reshape(inputs[0], {norm.groups, element_count(node.shape) / norm.groups});
    std::string normal =
        reshape(to.apply("InstanceNormalization", {grouped, filled(norm.groups, 1), filled(norm.groups, 0)},
                         {{"epsilon", norm.eps}}),
                node.shape);
    if (!norm.affine) return normal;
    Shape channels(node.shape.size(), 1);
    channels[0] = node.shape[0];
    return to.apply("Add", {to.apply("Mul", {normal, weight(0, channels)}), weight(1, channels)});
  }

  std::string operator()(const op::Pool& pool) const {
    Value::Map attributes = window(pool);
    if (pool.kind == op::Pool::Kind::max) return to.apply("MaxPool", inputs, attributes);
    attributes.emplace_back("count_include_pad", pool.count_include_pad ? 1 : 0);
    return to.apply("AveragePool", inputs, attributes);
  }

  std::string operator()(const op::AdaptiveAvgPool& pool) const {
    const op::Extent from = {input_shape()[1], input_shape()[2]};
    const auto [height, width] = pool.size;
    if (height == 1 && width == 1) return to.apply("GlobalAveragePool", inputs);
    if (from[0] % height == 0 && from[1] % width == 0) {
      const op::Extent cell = {from[0] / height, from[1] / width};
      return (*this)(op::Pool{op::Pool::Kind::average, cell, cell});
    }
    const std::string rows =
        to.apply("MatMul", {to.floats({height, from[0]}, averages(from[0], height, false)), inputs[0]});
    return to.apply("MatMul", {rows, to.floats({from[1], width}, averages(from[1], width, true))});
  }

  std::string operator()(const op::Activation& activation) const {
    using Kind = op::Activation::Kind;
    constexpr int kFirstWithHardSwish = 14;
    const auto hard_sigmoid = [&] {
      return to.apply("HardSigmoid", inputs, {{"alpha", 1.0 / 6}, {"beta", 0.5}});
    };
    switch (activation.kind) {
      case Kind::relu:
        return to.apply("Relu", inputs);
      case Kind::relu6:
        return to.apply("Clip", {inputs[0], to.scalar(0), to.scalar(6)});
      case Kind::leaky_relu:
        return to.apply("LeakyRelu", inputs, {{"alpha", activation.negative_slope}});
      case Kind::hswish:
        if (to.opset() >= kFirstWithHardSwish) return to.apply("HardSwish", inputs);
        return to.apply("Mul", {inputs[0], hard_sigmoid()});
      case Kind::hsigmoid:
        return hard_sigmoid();
      case Kind::sigmoid:
        return to.apply("Sigmoid", inputs);
      case Kind::tanh:
        return to.apply("Tanh", inputs);
      case Kind::silu:
        break;
    }
    return to.apply("Mul", {inputs[0], to.apply("Sigmoid", inputs)});
  }

  std::string operator()(const op::Softmax& /*softmax*/) const {
    return to.apply("Softmax", inputs, {{"axis", 1}});
  }
  std::string operator()(const op::Reshape& /*reshape*/) const { return reshape(inputs[0], node.shape); }

  std::string operator()(const op::Add& /*add*/) const {
    std::string sum = inputs[0];
    for (std::size_t i = 1; i < inputs.size(); ++i) sum = to.apply("Add", {sum, inputs[i]});
    return sum;
  }

  std::string operator()(const op::Mul& /*mul*/) const { return to.apply("Mul", inputs); }
  std::string operator()(const op::Concat& /*concat*/) const {
    return to.apply("Concat", inputs, {{"axis", 1}});
  }

  std::string operator()(const op::Zero& /*zero*/) const {
    const std::string batch =
        to.apply("Slice", {to.apply("Shape", inputs), to.integers({0}), to.integers({1})});
    return to.apply("ConstantOfShape", {to.apply("Concat", {batch, to.integers(node.shape)}, {{"axis", 0}})});
  }

  std::string operator()(const op::Embedding& /*embedding*/) const {
    return reshape(to.apply("Gather", {weight(0), inputs[0]}), node.shape);
  }

  std::string operator()(const op::Affine& /*affine*/) const {
    const std::string x = input_shape().size() == 1 ? reshape(inputs[0], {node.shape[0], 1, 1}) : inputs[0];
    return to.apply("Add", {to.apply("Mul", {x, weight(0, node.shape)}), weight(1, node.shape)});
  }

  /// What is left is a plugin's operation: folding has removed dropout, and inputs are no operators.
  template <class Other>
  std::string operator()(const Other& /*other*/) const {
    throw InputError(fmt::format("the layer '{}' has no counterpart in ONNX", node.name));
  }
};

Element element_of(DType dtype) {
  if (dtype == DType::f32) return Element::f32;
  return dtype == DType::i64 ? Element::i64 : Element::u8;
}

/// Gives a tensor the name of an output, by a copy if it has a public name already.
void expose(Document& document, const std::string& tensor, const std::string& name) {
  if (!tensor.starts_with('/')) {
    document.operators.push_back({"Identity", {tensor}, {name}});
    return;
  }
  for (Operator& op : document.operators) {
    std::ranges::replace(op.inputs, tensor, name);
    std::ranges::replace(op.outputs, tensor, name);
  }
}

}  // namespace

void ExportOptions::describe(Schema& s) {
  s.field("opset", opset, "The version of ONNX's operators.").at_least(13).at_most(23);
  s.field("int8_layers", int8_layers, "The convolutions and linear layers that compute in int8.");
  s.field("ranges", ranges, "For int8: [low, high] of each layer's results, by its name.");
}

Document lower(const Model& model, const ExportOptions& options) {
  const Model folded = fold_for_inference(model);
  const Graph& graph = folded.graph;
  Document document{.opset = options.opset};
  Builder builder(document);
  Int8 int8(folded, options.ranges, options.int8_layers, builder);
  const std::vector<InputSpec> specs = input_specs(graph);
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.node(id);
    if (std::holds_alternative<op::Input>(node.op)) {
      const InputSpec& spec = specs[document.inputs.size()];
      document.inputs.push_back({spec.name, element_of(spec.dtype), with_batch(spec.shape)});
      int8.set_result(id, spec.name);
      continue;
    }
    Names inputs;
    for (const NodeId input : node.inputs) inputs.push_back(int8.result(input, id));
    int8.set_result(id, std::visit(Layer{folded, id, std::move(inputs), builder, int8}, node.op));
    document.operators.back().name = node.name;
  }
  for (const NodeId id : graph.outputs()) {
    const std::string name = output_name(document.outputs.size());
    expose(document, int8.result(id), name);
    int8.set_result(id, name);
    document.outputs.push_back({name, Element::f32, with_batch(graph.node(id).shape)});
  }
  return document;
}

}  // namespace vega::onnx_format
