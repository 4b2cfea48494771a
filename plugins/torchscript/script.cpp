#include "plugins/torchscript/script.hpp"

#include <fmt/ranges.h>

namespace vega::torchscript {
namespace {

std::string variables(const std::vector<NodeId>& ids, std::string_view separator = ", ") {
  return fmt::format("x{}", fmt::join(ids, fmt::format("{}x", separator)));
}

/// Gives the expression for one node.
struct Layer {
  const Graph& graph;
  const Node& node;
  std::size_t first_weight;
  std::string x = fmt::format("x{}", node.inputs.at(0));

  [[nodiscard]] std::string weight(std::size_t index, bool present = true) const {
    return present ? fmt::format("self.w{}", first_weight + index) : "None";
  }
  [[nodiscard]] static std::string reshape(const std::string& tensor, const Shape& shape) {
    return fmt::format("{}.reshape([-1, {}])", tensor, fmt::join(shape, ", "));
  }

  std::string operator()(const op::Conv& conv) const {
    return fmt::format("torch.conv2d({}, {}, {}, {}, {}, {}, {})", x, weight(0), weight(1, conv.bias),
                       conv.stride, conv.padding, conv.dilation, conv.groups);
  }
  std::string operator()(const op::Linear& linear) const {
    return fmt::format("torch.linear({}, {}, {})", x, weight(0), weight(1, linear.bias));
  }
  std::string operator()(const op::BatchNorm& norm) const {
    const std::size_t statistics = norm.affine ? 2 : 0;
    return fmt::format("torch.batch_norm({}, {}, {}, {}, {}, False, 0.0, {:.17e}, True)", x,
                       weight(0, norm.affine), weight(1, norm.affine), weight(statistics),
                       weight(statistics + 1), norm.eps);
  }
  std::string operator()(const op::GroupNorm& norm) const {
    return fmt::format("torch.group_norm({}, {}, {}, {}, {:.17e})", x, norm.groups, weight(0, norm.affine),
                       weight(1, norm.affine), norm.eps);
  }
  std::string operator()(const op::Pool& pool) const {
    const std::string window = fmt::format("{}, {}, {}, {}", x, pool.kernel, pool.stride, pool.padding);
    if (pool.kind == op::Pool::Kind::max) return fmt::format("torch.max_pool2d({})", window);
    return fmt::format("torch.avg_pool2d({}, False, {})", window, pool.count_include_pad ? "True" : "False");
  }
  std::string operator()(const op::AdaptiveAvgPool& pool) const {
    return fmt::format("torch.adaptive_avg_pool2d({}, {})", x, pool.size);
  }
  std::string operator()(const op::Activation& activation) const {
    // In the order of the kinds.
    constexpr std::array kNames = {"relu",        "relu6",   "leaky_relu", "hardswish",
                                   "hardsigmoid", "sigmoid", "tanh",       "silu"};
    const bool leaks = activation.kind == op::Activation::Kind::leaky_relu;
    return fmt::format("torch.{}({}{})", kNames.at(static_cast<std::size_t>(activation.kind)), x,
                       leaks ? fmt::format(", {:.17e}", activation.negative_slope) : "");
  }
  std::string operator()(const op::Softmax& /*softmax*/) const {
    return fmt::format("torch.softmax({}, 1)", x);
  }
  std::string operator()(const op::Reshape& /*reshape*/) const { return reshape(x, node.shape); }
  std::string operator()(const op::Add& /*add*/) const { return variables(node.inputs, " + "); }
  std::string operator()(const op::Mul& /*mul*/) const { return variables(node.inputs, " * "); }
  std::string operator()(const op::Concat& /*concat*/) const {
    return fmt::format("torch.cat([{}], 1)", variables(node.inputs));
  }
  std::string operator()(const op::Zero& /*zero*/) const {
    return fmt::format("{0}.new_zeros([{0}.size(0), {1}])", x, fmt::join(node.shape, ", "));
  }
  std::string operator()(const op::Embedding& /*embedding*/) const {
    return reshape(fmt::format("torch.embedding({}, {})", weight(0), x), node.shape);
  }
  std::string operator()(const op::Affine& /*affine*/) const {
    const bool flat = graph.node(node.inputs[0]).shape.size() == 1;
    return fmt::format("{} * {}.unsqueeze(2) + {}.unsqueeze(2)", flat ? reshape(x, {node.shape[0], 1, 1}) : x,
                       weight(0), weight(1));
  }

  /// What is left is a plugin's operation: folding has removed dropout, and inputs are arguments.
  template <class Other>
  std::string operator()(const Other& /*other*/) const {
    throw InputError(fmt::format("the layer '{}' has no counterpart in TorchScript", node.name));
  }
};

}  // namespace

Script write_script(const Model& model) {
  const Graph& graph = model.graph;
  Script script{fmt::format("def forward(self, {}):\n", variables(graph.inputs()))};
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.node(id);
    if (std::holds_alternative<op::Input>(node.op)) continue;
    script.source +=
        fmt::format("    x{} = {}\n", id, std::visit(Layer{graph, node, script.weights.size()}, node.op));
    for (std::size_t i = 0; i < node.weights.size(); ++i) script.weights.push_back(&model.weight(id, i));
  }
  script.source += fmt::format("    return {}\n", variables(graph.outputs()));
  return script;
}

}  // namespace vega::torchscript
