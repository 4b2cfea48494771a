#include "plugins/onnx_format/int8.hpp"

#include <algorithm>
#include <cmath>

namespace vega::onnx_format {
namespace {

template <class... Ops>
bool is_any(const Node& node) {
  return (std::holds_alternative<Ops>(node.op) || ...);
}

/// Rounding to a range that starts at zero does its work, so runtimes drop it.
bool only_clips(const Node& node) {
  const auto* activation = std::get_if<op::Activation>(&node.op);
  return activation != nullptr &&
         (activation->kind == op::Activation::Kind::relu || activation->kind == op::Activation::Kind::relu6);
}

/// Its results are some of its input's values.
bool only_selects(const Node& node) {
  const auto* pool = std::get_if<op::Pool>(&node.op);
  return is_any<op::Reshape>(node) || (pool != nullptr && pool->kind == op::Pool::Kind::max);
}

}  // namespace

Int8::Int8(const Model& model, const Value& ranges, const std::vector<std::string>& layers, Builder& builder)
    : model_(model),
      ranges_(ranges),
      builder_(builder),
      integer_(model.graph.nodes().size()),
      readers_(integer_.size()),
      results_(integer_.size()),
      rounded_(integer_.size()) {
  for (const std::string& name : layers) {
    const std::optional<NodeId> id = model.graph.find(name);
    if (!id || !is_any<op::Conv, op::Linear>(model.graph.node(*id)))
      throw InputError(fmt::format("the model has no convolution or linear layer '{}' to quantize", name));
    integer_[*id] = true;
  }
  // What lies between int8 layers stays in int8 where runtimes have a kernel for it.
  for (NodeId id = 0; id < std::ssize(integer_); ++id) {
    const Node& node = model.graph.node(id);
    for (const NodeId input : node.inputs) readers_[input].push_back(id);
    const bool has_kernel = only_clips(node) ||
                            is_any<op::Pool, op::AdaptiveAvgPool, op::Reshape, op::Concat>(node) ||
                            (is_any<op::Add>(node) && node.inputs.size() == 2);
    if (has_kernel)
      integer_[id] = std::ranges::all_of(node.inputs, [&](NodeId input) { return computes(input); });
  }
}

Int8::Grid Int8::grid(NodeId node) const {
  while (computes(node) && only_selects(model_.graph.node(node))) node = model_.graph.node(node).inputs[0];
  const Value::List& range = ranges_.required(model_.graph.node(node).name).as_list();
  // Zero must be exact, since padding adds it.
  const double low = std::min(range.at(0).as_double(), 0.0);
  const double high = std::max(range.at(1).as_double(), 0.0);
  const double scale = std::max((high - low) / 255, 1e-12);
  return {static_cast<float>(scale), static_cast<std::uint8_t>(std::lround(-low / scale))};
}

bool Int8::rounds_at_source(NodeId node) const {
  const std::vector<NodeId>& readers = readers_[node];
  if (!computes(node) || readers.empty()) return false;
  const Node& layer = model_.graph.node(node);
  const bool fuses_clip = is_any<op::Conv, op::Linear, op::Add>(layer);
  if (fuses_clip && readers.size() == 1 && only_clips(model_.graph.node(readers[0]))) return false;
  // A linear layer's integer kernel can also give floats.
  return !is_any<op::Linear>(layer) || std::ranges::any_of(readers, [&](NodeId id) { return computes(id); });
}

std::string Int8::rounded(NodeId node) {
  if (!rounded_[node].empty()) return rounded_[node];
  const auto [step, zero] = grid(node);
  const std::string scale = builder_.scalar(step);
  const std::string zero_point = builder_.constant(Constant::of(Element::u8, {}, std::array{zero}));
  const std::string integers = builder_.apply("QuantizeLinear", {results_[node], scale, zero_point});
  return rounded_[node] = builder_.apply("DequantizeLinear", {integers, scale, zero_point});
}

void Int8::set_result(NodeId node, const std::string& tensor) { results_[node] = tensor; }

std::string Int8::result(NodeId node, std::optional<NodeId> reader) {
  if (!reader) return results_[node];
  const bool wants_integers = computes(*reader) && !only_clips(model_.graph.node(*reader));
  return wants_integers || rounds_at_source(node) ? rounded(node) : results_[node];
}

std::vector<std::string> Int8::weights(NodeId node) {
  const Node& layer = model_.graph.node(node);
  const std::span<const float> weight = model_.weight(node, 0).as<float>();
  const std::span<const float> bias =
      layer.weights.size() > 1 ? model_.weight(node, 1).as<float>() : std::span<const float>();
  const float input_scale = grid(layer.inputs[0]).scale;
  const std::int64_t channels = layer.shape[0];
  const std::size_t row = weight.size() / channels;

  std::vector<std::int8_t> small_weight(weight.size());
  std::vector<std::int32_t> small_bias(bias.size());
  std::vector<float> scales(channels, 1e-12F);
  std::vector<float> bias_scales(channels);
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    float& scale = scales[channel];
    for (const float value : weight.subspan(channel * row, row))
      scale = std::max(scale, std::abs(value) / 127);
    // A channel whose weights have died still has its bias, which must fit into 32 bits beside the sum.
    if (!bias.empty()) scale = std::max(scale, std::abs(bias[channel]) / input_scale * 0x1p-30F);
    for (std::size_t i = channel * row; i < (channel + 1) * row; ++i)
      small_weight[i] = static_cast<std::int8_t>(std::lround(weight[i] / scale));
    bias_scales[channel] = scale * input_scale;
    if (!bias.empty()) small_bias[channel] = std::lround(bias[channel] / bias_scales[channel]);
  }

  const Value::Map per_channel = {{"axis", 0}};
  std::vector<std::string> names = {builder_.apply(
      "DequantizeLinear",
      {builder_.constant(Constant::of(Element::i8, layer.weights[0].shape, small_weight),
                         layer.weights[0].name),
       builder_.floats({channels}, scales),
       builder_.constant(Constant::of(Element::i8, {channels}, std::vector<std::int8_t>(channels)))},
      per_channel)};
  if (bias.empty()) return names;
  names.push_back(builder_.apply(
      "DequantizeLinear",
      {builder_.constant(Constant::of(Element::i32, {channels}, small_bias), layer.weights[1].name),
       builder_.floats({channels}, bias_scales)},
      per_channel));
  return names;
}

}  // namespace vega::onnx_format
