#pragma once

// Where an int8 model has its QuantizeLinear and DequantizeLinear, in the patterns that runtimes fuse into
// integer kernels. Activations are unsigned with a zero point; weights are signed, with a scale for each
// output channel.

#include <optional>

#include "plugins/onnx_format/builder.hpp"
#include "vega/model.hpp"

namespace vega::onnx_format {

class Int8 {
 public:
  /// `ranges` has [low, high] by layer name, and `layers` lists the convolutions and linear layers that
  /// become int8. Both speak of the folded model. Without layers, nothing is quantized.
  Int8(const Model& model, const Value& ranges, const std::vector<std::string>& layers, Builder& builder);

  /// Takes the tensor that a node has given.
  void set_result(NodeId node, const std::string& tensor);
  /// The tensor in which `reader` finds the result of `node`. Without a reader, the model's user does.
  std::string result(NodeId node, std::optional<NodeId> reader = {});

  [[nodiscard]] bool computes(NodeId node) const { return integer_[node]; }
  /// The weight and, if it has one, the bias of a layer that `computes`.
  std::vector<std::string> weights(NodeId node);

 private:
  struct Grid {
    float scale = 1;
    std::uint8_t zero = 0;
  };
  [[nodiscard]] Grid grid(NodeId node) const;
  [[nodiscard]] bool rounds_at_source(NodeId node) const;
  std::string rounded(NodeId node);

  const Model& model_;
  const Value& ranges_;
  Builder& builder_;
  std::vector<bool> integer_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<std::string> results_;
  std::vector<std::string> rounded_;
};

}  // namespace vega::onnx_format
