#include "plugins/torch_engine/operators.hpp"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/group_norm.h>
#include <ATen/ops/hardsigmoid.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/relu6.h>
#include <ATen/ops/silu.h>
#include <torch/csrc/autograd/autograd.h>

#include "vega/torch/operation.hpp"

namespace vega::torch_engine {
namespace {

/// One node's call. Mixed precision follows autocast: products in bfloat16, what is sensitive in float, and
/// the rest in the type that arrives.
struct Call {
  const Node& node;
  Tensors inputs;
  const Tensors& weights;
  const Mode& mode;

  [[nodiscard]] at::Tensor weight(std::size_t index, bool present = true) const {
    return present ? weights.at(index) : at::Tensor();
  }
  [[nodiscard]] at::Tensor factor(const at::Tensor& tensor) const {
    return mode.mixed_precision && tensor.defined() ? tensor.to(at::kBFloat16) : tensor;
  }
  [[nodiscard]] Shape shape() const { return batched(inputs[0].size(0), node.shape); }
  /// Never the process-wide generator, which other trials share.
  [[nodiscard]] at::Generator generator() const {
    at::Generator own = at::globalContext().defaultGenerator(inputs[0].device()).clone();
    own.set_current_seed(mode.rng.derive(node.name).next());
    return own;
  }

  at::Tensor operator()(const op::Input& /*input*/) const { return inputs[0]; }

  at::Tensor operator()(const op::Conv& conv) const {
    return at::conv2d(factor(inputs[0]), factor(weights[0]), factor(weight(1, conv.bias)), conv.stride,
                      conv.padding, conv.dilation, conv.groups);
  }

  at::Tensor operator()(const op::Linear& linear) const {
    return at::linear(factor(inputs[0]), factor(weights[0]), factor(weight(1, linear.bias)));
  }

  at::Tensor operator()(const op::BatchNorm& norm) const {
    const bool lone_value = mode.training && inputs[0].numel() == inputs[0].size(1);
    const std::size_t statistics = norm.affine ? 2 : 0;
    // cuDNN refuses a lone value, and its unbiased variance would spoil the statistics.
    return at::batch_norm(inputs[0], weight(0, norm.affine), weight(1, norm.affine),
                          weight(statistics, !lone_value), weight(statistics + 1, !lone_value), mode.training,
                          norm.momentum, norm.eps, /*cudnn_enabled=*/!lone_value);
  }

  at::Tensor operator()(const op::GroupNorm& norm) const {
    // The gradient of the channels-last kernel crashes unless the input's is asked for, and a leaf's may not
    // be.
    const at::Tensor x = mode.training && inputs[0].is_leaf() ? inputs[0].contiguous() : inputs[0];
    return at::group_norm(x.to(at::kFloat), norm.groups, weight(0, norm.affine), weight(1, norm.affine),
                          norm.eps);
  }

  at::Tensor operator()(const op::Pool& pool) const {
    if (pool.kind == op::Pool::Kind::max)
      return at::max_pool2d(inputs[0], pool.kernel, pool.stride, pool.padding);
    return at::avg_pool2d(inputs[0], pool.kernel, pool.stride, pool.padding, /*ceil_mode=*/false,
                          pool.count_include_pad);
  }

  at::Tensor operator()(const op::AdaptiveAvgPool& pool) const {
    return at::adaptive_avg_pool2d(inputs[0], pool.size);
  }

  at::Tensor operator()(const op::Activation& activation) const {
    using Kind = op::Activation::Kind;
    const at::Tensor& x = inputs[0];
    switch (activation.kind) {
      case Kind::relu:
        return mode.in_place ? x.relu_() : x.relu();
      case Kind::relu6:
        return at::relu6(x);
      case Kind::leaky_relu:
        return at::leaky_relu(x, activation.negative_slope);
      case Kind::hswish:
        return at::hardswish(x);
      case Kind::hsigmoid:
        return at::hardsigmoid(x);
      case Kind::sigmoid:
        return x.sigmoid();
      case Kind::tanh:
        return x.tanh();
      case Kind::silu:
        break;
    }
    return at::silu(x);
  }

  at::Tensor operator()(const op::Softmax& /*softmax*/) const { return inputs[0].softmax(1, at::kFloat); }

  at::Tensor operator()(const op::Dropout& dropout) const {
    if (!mode.training || dropout.probability == 0) return inputs[0];
    const double keep = 1 - dropout.probability;
    at::Tensor mask = at::empty_like(inputs[0]).bernoulli_(keep, generator());
    return inputs[0] * (keep > 0 ? mask.div_(keep) : mask);
  }

  at::Tensor operator()(const op::Reshape& /*reshape*/) const {
    const at::Tensor output = inputs[0].reshape(shape());
    return output.dim() == 4 ? output.contiguous(at::MemoryFormat::ChannelsLast) : output;
  }

  at::Tensor operator()(const op::Add& /*add*/) const {
    at::Tensor sum = mode.in_place ? inputs[0].add_(inputs[1]) : inputs[0] + inputs[1];
    for (std::size_t i = 2; i < inputs.size(); ++i) sum.add_(inputs[i]);
    return sum;
  }

  at::Tensor operator()(const op::Mul& /*mul*/) const { return inputs[0] * inputs[1]; }
  at::Tensor operator()(const op::Concat& /*concat*/) const { return at::cat(inputs, 1); }

  at::Tensor operator()(const op::Zero& /*zero*/) const {
    return inputs[0].new_empty_strided(shape(), dense_strides(shape())).zero_();
  }

  at::Tensor operator()(const op::Embedding& /*embedding*/) const {
    return at::embedding(weights[0], inputs[0]).flatten(1);
  }

  at::Tensor operator()(const op::Affine& /*affine*/) const {
    const at::Tensor x = inputs[0].reshape({inputs[0].size(0), node.shape[0], -1, 1});
    return ((x * weights[0].unsqueeze(2)) + weights[1].unsqueeze(2))
        .contiguous(at::MemoryFormat::ChannelsLast);
  }

  at::Tensor operator()(const op::Custom& custom) {
    const auto* operation = dynamic_cast<const TorchOperation*>(custom.operation.get());
    if (operation == nullptr) {
      throw InputError(
          fmt::format("{}: {} cannot run, since it is not a TorchOperation", node.name, custom.type));
    }
    for (at::Tensor& input : inputs) {
      if (input.is_floating_point()) input = input.to(at::kFloat);
    }
    const at::Tensor output = operation->forward({inputs, weights, mode.training, generator()});
    if (const Shape found = output.defined() ? output.sizes().vec() : Shape(); found != shape()) {
      throw std::runtime_error(fmt::format("{}: {} gave the shape {}, but had promised {}", node.name,
                                           custom.type, to_string(found), to_string(shape())));
    }
    return output.to(at::kFloat);
  }
};

}  // namespace

at::Tensor run(const Node& node, Tensors inputs, const Tensors& weights, const Mode& mode) {
  if (!std::holds_alternative<op::Custom>(node.op) && !std::holds_alternative<op::Embedding>(node.op)) {
    for (at::Tensor& input : inputs) {
      if (!input.is_floating_point()) input = input.to(at::kFloat);
    }
  }
  return std::visit(Call{node, std::move(inputs), weights, mode}, node.op);
}

bool output_is_disposable(const Node& node) {
  return std::holds_alternative<op::Conv>(node.op) || std::holds_alternative<op::Linear>(node.op) ||
         std::holds_alternative<op::BatchNorm>(node.op) || std::holds_alternative<op::Add>(node.op);
}

void differentiate(const Tensors& outputs, const Tensors& output_gradients, const Tensors& sources,
                   const Tensors& targets) {
  Tensors roots;
  Tensors root_gradients;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad()) continue;
    roots.push_back(outputs[i]);
    root_gradients.push_back(output_gradients[i]);
  }
  Tensors found(sources.size());
  if (!roots.empty() && !sources.empty()) {
    found = torch::autograd::grad(roots, sources, root_gradients, /*retain_graph=*/false,
                                  /*create_graph=*/false, /*allow_unused=*/true);
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (found[i].defined()) {
      targets[i].copy_(found[i]);
    } else {
      targets[i].zero_();
    }
  }
}

Shape batched(std::int64_t count, Shape shape) {
  shape.insert(shape.begin(), count);
  return shape;
}

Shape dense_strides(const Shape& shape) {
  if (shape.size() == 4) return {shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]};
  Shape strides(shape.size(), 1);
  for (std::size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

at::Tensor wrap(const void* data, const Shape& shape, at::ScalarType type) {
  return at::from_blob(const_cast<void*>(data), shape, dense_strides(shape), at::TensorOptions(type));
}

at::ScalarType output_type(const Node& node) {
  const auto* input = std::get_if<op::Input>(&node.op);
  if (input == nullptr || input->dtype == DType::f32) return at::kFloat;
  return input->dtype == DType::u8 ? at::kByte : at::kLong;
}

}  // namespace vega::torch_engine
