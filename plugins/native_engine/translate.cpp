#include "translate.hpp"

#include "layers.hpp"
#include "pointwise_layer.hpp"
#include "table_layers.hpp"
#include "vega/error.hpp"

namespace vega::native {
namespace {

using kernels::Axis;
using kernels::Function;

// Anything but an image is one pixel of features.
Buffer form_of(const Shape& shape) {
  if (shape.size() == 3) return {.height = shape[1], .width = shape[2], .channels = shape[0]};
  return {.channels = element_count(shape)};
}

Function function_of(op::Activation::Kind kind) {
  using enum op::Activation::Kind;
  switch (kind) {
    case relu:
      return Function::kRelu;
    case relu6:
      return Function::kRelu6;
    case leaky_relu:
      return Function::kLeakyRelu;
    case hswish:
      return Function::kHardSwish;
    case hsigmoid:
      return Function::kHardSigmoid;
    case sigmoid:
      return Function::kSigmoid;
    case tanh:
      return Function::kTanh;
    case silu:
      return Function::kSilu;
  }
  throw std::logic_error("unknown activation");
}

// Gives the links of each target equal weights that add up to one, or else one over `count`. The taps of an
// average are all alike, which lets more pixels share a group.
Axis averaged(Axis axis, std::optional<Index> count = std::nullopt) {
  for (auto& links : axis.links) {
    for (kernels::Link& link : links)
      link = {.source = link.source, .weight = 1.0F / static_cast<float>(count.value_or(std::ssize(links)))};
  }
  return axis;
}

Axis adaptive(Index sources, Index targets) {
  Axis axis{.sources = sources};
  for (Index target = 0; target < targets; ++target) {
    auto& links = axis.links.emplace_back();
    for (Index i = target * sources / targets; i < kernels::divide_up((target + 1) * sources, targets); ++i)
      links.push_back({.source = i});
  }
  return averaged(std::move(axis));
}

// A node's value is a `Pointwise` that is not emitted until something needs it in memory. Until then, a node
// that is its only user may take it over and add to it.
class Translator {
 public:
  Translator(const Host& host, Builder& builder)
      : host_(host), graph_(*host.graph), builder_(builder), users_(graph_.nodes().size()) {
    for (const Node& node : graph_.nodes()) {
      for (const NodeId input : node.inputs) ++users_[input];
    }
    for (const NodeId output : graph_.outputs()) ++users_[output];
  }

  Ports run() {
    for (id_ = 0; id_ < std::ssize(graph_.nodes()); ++id_) {
      for (std::size_t i = 0; i < node().weights.size(); ++i) {
        const WeightSpec& spec = node().weights[i];
        if (spec.trainable)
          builder_.reach_parameters(host_.layout->offset(id_, i) + element_count(spec.shape));
      }
      values_.push_back(std::visit([&](const auto& op) { return Pointwise(translate(op)); }, node().op));
    }
    std::vector<Buffer*> results;
    for (const NodeId output : graph_.outputs()) {
      results.push_back(padded(output));
      ports_.outputs.push_back(dense(graph_.node(output).shape));
      ports_.outputs.back()->kept = true;
      copy_channels(builder_, results.back(), ports_.outputs.back());
    }
    builder_.begin_backward();
    for (std::size_t i = 0; i < results.size(); ++i) {
      Buffer* given = external(graph_.node(graph_.outputs()[i]).shape);
      ports_.output_gradients.push_back(given);
      if (Buffer* gradient = builder_.new_gradient(results[i])) copy_channels(builder_, given, gradient);
    }
    return std::move(ports_);
  }

 private:
  [[nodiscard]] const Node& node() const { return graph_.node(id_); }

  Buffer* dense(const Shape& shape) {
    const Buffer form = form_of(shape);
    return builder_.dense_buffer(form.height, form.width, form.channels);
  }

  Buffer* external(const Shape& shape) {
    Buffer* buffer = dense(shape);
    buffer->external = true;
    return buffer;
  }

  // The value in memory, which for an input is the caller's and dense.
  Buffer* stored(NodeId id) {
    Buffer* buffer = values_[id].emit(builder_);
    values_[id] = Pointwise(buffer);
    return buffer;
  }

  Buffer* floats(NodeId id) {
    const auto* input = std::get_if<op::Input>(&graph_.node(id).op);
    if (input != nullptr && input->dtype != DType::f32) {
      throw InputError(fmt::format(
          "input {} does not hold floats, so only an embedding or a plugin's operation can read it",
          graph_.node(id).name));
    }
    return stored(id);
  }

  Buffer* padded(NodeId id) {
    Buffer* buffer = floats(id);
    return buffer->external ? concatenate(builder_, {buffer}) : buffer;
  }

  Buffer* input(std::size_t index = 0) { return padded(node().inputs[index]); }

  // The input's pending work if this node may add to it, or else a fresh start.
  Pointwise extend(NodeId id, const std::function<bool(const Pointwise&)>& fits) {
    const bool takes_over =
        users_[id] == 1 && !std::holds_alternative<op::Input>(graph_.node(id).op) && fits(values_[id]);
    return takes_over ? values_[id] : Pointwise(padded(id));
  }

  [[nodiscard]] Parameter weight(std::size_t index, bool present = true) const {
    if (!present) return {};
    const std::size_t offset = host_.layout->offset(id_, index);
    if (!node().weights[index].trainable) return {.value = host_.statistics + offset};
    return {.value = host_.parameters + offset,
            .gradient = host_.gradients != nullptr ? host_.gradients + offset : nullptr};
  }

  Buffer* translate(const op::Input& op) { return ports_.inputs.emplace_back(external(op.shape)); }

  Pointwise translate(const op::Conv& op) {
    const Convolution layer{.down = {op.kernel[0], op.stride[0], op.padding[0], op.dilation[0]},
                            .across = {op.kernel[1], op.stride[1], op.padding[1], op.dilation[1]},
                            .inputs = graph_.node(node().inputs[0]).shape[0] / op.groups,
                            .outputs = op.out_channels,
                            .output_height = node().shape[1],
                            .output_width = node().shape[2],
                            .weights = weight(0)};
    const Parameter bias = weight(1, op.bias);
    if (op.groups > 1) {
      const bool depthwise = layer.inputs == 1 && op.groups == layer.outputs;
      return depthwise ? Pointwise(depthwise_convolution(builder_, input(), layer), bias)
                       : Pointwise(delegate());
    }
    if (const auto method = choose_winograd(layer, builder_.max_batch())) {
      return Pointwise(winograd_convolution(builder_, input(), layer, *method), bias);
    }
    return Pointwise(direct_convolution(builder_, floats(node().inputs[0]), layer), bias);
  }

  Pointwise translate(const op::Linear& op) {
    Buffer* x = floats(node().inputs[0]);
    const Convolution layer{.inputs = x->channels, .outputs = op.out_features, .weights = weight(0)};
    return Pointwise(direct_convolution(builder_, x, layer), weight(1, op.bias));
  }

  Pointwise translate(const op::BatchNorm& op) {
    Pointwise value = extend(node().inputs[0], &Pointwise::takes_norm);
    const std::size_t statistics = op.affine ? 2 : 0;
    value.add_norm(builder_, {.weight = weight(0, op.affine),
                              .bias = weight(1, op.affine),
                              .running_mean = weight(statistics).value,
                              .running_variance = weight(statistics + 1).value,
                              .epsilon = op.eps,
                              .momentum = op.momentum});
    return value;
  }

  Buffer* translate(const op::GroupNorm& op) {
    return group_norm(builder_, input(), op.groups, op.eps, weight(0, op.affine), weight(1, op.affine));
  }

  Buffer* translate(const op::Pool& op) {
    Buffer* x = input();
    const Axis down = Axis::sliding(x->height, node().shape[1], {op.kernel[0], op.stride[0], op.padding[0]});
    const Axis across = Axis::sliding(x->width, node().shape[2], {op.kernel[1], op.stride[1], op.padding[1]});
    if (op.kind == op::Pool::Kind::max) return max_pool(builder_, x, down, across);
    if (!op.count_include_pad) return average_pool(builder_, x, averaged(down), averaged(across));
    return average_pool(builder_, x, averaged(down, op.kernel[0]), averaged(across, op.kernel[1]));
  }

  Buffer* translate(const op::AdaptiveAvgPool& op) {
    Buffer* x = input();
    return average_pool(builder_, x, adaptive(x->height, op.size[0]), adaptive(x->width, op.size[1]));
  }

  Pointwise translate(const op::Activation& op) {
    const Function function = function_of(op.kind);
    Pointwise value =
        extend(node().inputs[0], [&](const Pointwise& pending) { return pending.takes(function); });
    value.add_function(function, static_cast<float>(op.negative_slope));
    return value;
  }

  // The latest input is the one whose work is likeliest to be pending.
  Pointwise translate(const op::Add& /*op*/) {
    std::vector<NodeId> terms = node().inputs;
    std::ranges::sort(terms, std::greater());
    Pointwise sum = extend(terms[0], &Pointwise::takes_residual);
    for (std::size_t i = 1; i < terms.size(); ++i) {
      if (i > 1) sum = Pointwise(sum.emit(builder_));
      sum.add_residual(padded(terms[i]));
    }
    return sum;
  }

  Buffer* translate(const op::Mul& /*op*/) {
    Buffer* x = input(0);
    return multiply(builder_, x, input(1));
  }

  Buffer* translate(const op::Softmax& /*op*/) { return softmax(builder_, input()); }
  Buffer* translate(const op::Dropout& op) {
    return dropout(builder_, input(), static_cast<float>(op.probability), id_);
  }

  Buffer* translate(const op::Reshape& /*op*/) {
    const Buffer form = form_of(node().shape);
    return reshape(builder_, input(), form.height, form.width, form.channels);
  }

  Buffer* translate(const op::Concat& /*op*/) {
    std::vector<Buffer*> parts;
    for (const NodeId id : node().inputs) parts.push_back(floats(id));
    return concatenate(builder_, parts);
  }

  Buffer* translate(const op::Zero& /*op*/) {
    const Buffer form = form_of(node().shape);
    return zeros(builder_, form.height, form.width, form.channels);
  }

  Buffer* translate(const op::Embedding& op) {
    const auto* codes = std::get_if<op::Input>(&graph_.node(node().inputs[0]).op);
    if (codes == nullptr || codes->dtype != DType::i64)
      throw InputError(fmt::format("the embedding {} needs an input of integers", node().name));
    return embedding(builder_, stored(node().inputs[0]), op.codes, op.width, weight(0));
  }

  Buffer* translate(const op::Affine& op) {
    return affine_rows(builder_, input(), op.rows, weight(0), weight(1));
  }

  Buffer* translate(const op::Custom& /*op*/) { return delegate(); }

  Buffer* delegate() {
    ForeignNode other{.kernel = host_.compile_node(id_)};
    for (std::size_t i = 0; i < node().weights.size(); ++i) {
      other.weights.push_back(weight(i).value);
      other.gradients.push_back(weight(i).gradient);
    }
    std::vector<Buffer*> inputs;
    for (const NodeId id : node().inputs) inputs.push_back(stored(id));
    return foreign(builder_, inputs, other, dense(node().shape));
  }

  const Host& host_;
  const Graph& graph_;
  Builder& builder_;
  std::vector<int> users_;
  std::vector<Pointwise> values_;
  Ports ports_;
  NodeId id_ = 0;
};

}  // namespace

Ports translate(const Host& host, Builder& builder) { return Translator(host, builder).run(); }

}  // namespace vega::native
