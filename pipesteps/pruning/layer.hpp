#pragma once

#include <optional>
#include <vector>

#include "pipesteps/pruning/calibration.hpp"
#include "pipesteps/pruning/least_squares.hpp"

namespace vega::pruning {

/// `count` numbers from `first` on.
std::vector<Index> run_of(Index first, Index count);

/// A convolution that is not depthwise, or a linear layer, with the batch norm that alone reads it: a linear
/// map for each of its groups, from a patch of the input to the outputs.
class Layer {
 public:
  static std::vector<Layer> all_of(const Graph& graph);

  [[nodiscard]] NodeId node() const { return node_; }
  /// The batch norm, or else the layer itself.
  [[nodiscard]] NodeId end() const { return end_; }
  [[nodiscard]] Index groups() const { return conv_.groups; }
  [[nodiscard]] Index patch_size() const { return inputs_ * taps_; }
  [[nodiscard]] std::vector<Index> outputs_of(Index group) const {
    return run_of(group * outputs_, outputs_);
  }
  [[nodiscard]] bool has_offsets() const { return end_ != node_ || graph_->node(node_).weights.size() > 1; }

  /// A row for each site of the output.
  [[nodiscard]] Matrix patches(const Output& input, std::span<const Site> sites, Index group) const;
  [[nodiscard]] LinearMap read(const Model& model, Index group) const;
  /// The batch norm gets the statistics that it will really meet, so that training starts from the same map.
  void write(Model& model, Index group, const Fit& fit) const;

 private:
  Layer(const Graph& graph, NodeId node, NodeId end);
  /// What the batch norm multiplies each channel by.
  [[nodiscard]] std::vector<double> scales(const Model& model) const;
  [[nodiscard]] double epsilon() const { return std::get<op::BatchNorm>(graph_->node(end_).op).eps; }
  /// Where the weight of an output for a column of `patches` lies in PyTorch's layout.
  [[nodiscard]] Index place(Index output, Index column) const {
    return (((output * inputs_) + (column % inputs_)) * taps_) + (column / inputs_);
  }

  const Graph* graph_;
  NodeId node_;
  NodeId end_;
  op::Conv conv_{.kernel = {1, 1}};
  /// The channels of one group, and the pixels of a patch.
  Index inputs_;
  Index outputs_;
  Index taps_;
};

/// The values of `model.graph.node(node).weights[index]`.
std::span<float> weight_of(Model& model, NodeId node, std::size_t index);

}  // namespace vega::pruning
