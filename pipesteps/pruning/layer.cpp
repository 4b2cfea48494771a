#include "pipesteps/pruning/layer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "vega/pruning.hpp"

namespace vega::pruning {
namespace {

/// The positions of a batch norm's weights.
enum : std::uint8_t { kGain, kShift, kMean, kVariance };

/// A channel that its batch norm has all but switched off is given this share of the largest scale.
constexpr double kLeastScale = 0.01;

/// Height and width.
op::Extent extent_of(const Shape& shape) {
  return shape.size() == 3 ? op::Extent{shape[1], shape[2]} : op::Extent{1, 1};
}

}  // namespace

std::vector<Index> run_of(Index first, Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

std::span<float> weight_of(Model& model, NodeId node, std::size_t index) {
  return model.weights.at(model.graph.node(node).weights.at(index).name).as<float>();
}

std::vector<Layer> Layer::all_of(const Graph& graph) {
  const auto readers = readers_of(graph);
  std::vector<Layer> layers;
  for (NodeId id = 0; id < std::ssize(readers); ++id) {
    if (mixing_groups(graph, id) == 0) continue;
    const NodeId next = readers[id].size() == 1 ? readers[id].front() : kCaller;
    const auto* norm = next == kCaller ? nullptr : std::get_if<op::BatchNorm>(&graph.node(next).op);
    layers.push_back(Layer(graph, id, norm != nullptr && norm->affine ? next : id));
  }
  return layers;
}

Layer::Layer(const Graph& graph, NodeId node, NodeId end) : graph_(&graph), node_(node), end_(end) {
  if (const auto* conv = std::get_if<op::Conv>(&graph.node(node).op)) conv_ = *conv;
  const Shape& weight = graph.node(node).weights[0].shape;
  inputs_ = weight[1];
  outputs_ = weight[0] / conv_.groups;
  taps_ = conv_.kernel[0] * conv_.kernel[1];
}

Matrix Layer::patches(const Output& input, std::span<const Site> sites, Index group) const {
  const Shape& shape = graph_->node(graph_->node(node_).inputs[0]).shape;
  const auto [height, width] = extent_of(shape);
  const Index output_width = extent_of(graph_->node(node_).shape)[1];
  Matrix rows(std::ssize(sites), patch_size());
  for (Index row = 0; row < rows.rows(); ++row) {
    const Site& site = sites[row];
    const std::span<const float> values = input[site.batch].as<float>();
    const Index top = (site.pixel / output_width * conv_.stride[0]) - conv_.padding[0];
    const Index left = (site.pixel % output_width * conv_.stride[1]) - conv_.padding[1];
    for (Index tap = 0; tap < taps_; ++tap) {
      const Index y = top + (tap / conv_.kernel[1] * conv_.dilation[0]);
      const Index x = left + (tap % conv_.kernel[1] * conv_.dilation[1]);
      if (y < 0 || y >= height || x < 0 || x >= width) continue;
      const Index pixel = (((site.sample * height) + y) * width) + x;
      std::ranges::copy(values.subspan((pixel * shape[0]) + (group * inputs_), inputs_),
                        &rows[row][tap * inputs_]);
    }
  }
  return rows;
}

std::vector<double> Layer::scales(const Model& model) const {
  std::vector<double> scales(outputs_ * groups(), 1);
  if (end_ == node_) return scales;
  std::ranges::transform(
      model.weight(end_, kGain).as<float>(), model.weight(end_, kVariance).as<float>(), scales.begin(),
      [&](double gain, double variance) { return gain / std::sqrt(variance + epsilon()); });
  return scales;
}

LinearMap Layer::read(const Model& model, Index group) const {
  const std::span<const float> weights = model.weight(node_, 0).as<float>();
  const std::vector<double> scale = scales(model);
  LinearMap map{Matrix(patch_size(), outputs_), std::vector<double>(outputs_)};
  for (Index i = 0; i < outputs_; ++i) {
    const Index output = (group * outputs_) + i;
    const auto value = [&](NodeId node, std::size_t index) {
      return model.weight(node, index).as<float>()[output];
    };
    for (Index column = 0; column < patch_size(); ++column)
      map.weights[column][i] = static_cast<float>(scale[output] * weights[place(output, column)]);
    double& offset = map.offsets[i];
    if (graph_->node(node_).weights.size() > 1) offset = value(node_, 1);
    if (end_ != node_) offset = ((offset - value(end_, kMean)) * scale[output]) + value(end_, kShift);
  }
  return map;
}

void Layer::write(Model& model, Index group, const Fit& fit) const {
  const std::span<float> weights = weight_of(model, node_, 0);
  const std::vector<double> old_scales = scales(model);
  const double largest = std::abs(std::ranges::max(old_scales, {}, [](double x) { return std::abs(x); }));
  const double least = largest > 0 ? kLeastScale * largest : 1;
  for (Index i = 0; i < outputs_; ++i) {
    const Index output = (group * outputs_) + i;
    const auto set = [&](NodeId node, std::size_t index, double value) {
      weight_of(model, node, index)[output] = static_cast<float>(value);
    };
    const double scale = std::abs(old_scales[output]) < least ? least : old_scales[output];
    for (Index column = 0; column < patch_size(); ++column)
      weights[place(output, column)] = static_cast<float>(fit.map.weights[column][i] / scale);
    const double bias = end_ == node_ ? fit.map.offsets[i] : 0;
    if (graph_->node(node_).weights.size() > 1) set(node_, 1, bias);
    if (end_ == node_) continue;
    const double variance = fit.variances[i] / (scale * scale);
    set(end_, kGain, scale * std::sqrt(variance + epsilon()));
    set(end_, kShift, fit.means[i]);
    set(end_, kMean, (fit.means[i] - fit.map.offsets[i]) / scale);
    set(end_, kVariance, variance);
  }
}

}  // namespace vega::pruning
