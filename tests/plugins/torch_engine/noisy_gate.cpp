#include "vega/plugin.hpp"
#include "vega/torch/operation.hpp"

namespace {

/// Scales each channel of an image by a learnt gate, and in training each value by noise.
class NoisyGate final : public vega::TorchOperation {
 public:
  [[nodiscard]] vega::Shape output_shape(const std::vector<vega::Shape>& inputs) const override {
    return inputs[0];
  }
  [[nodiscard]] std::vector<vega::WeightSpec> weights(const std::vector<vega::Shape>& inputs) const override {
    return {{"gate", {inputs[0][0], 1, 1}}};
  }
  [[nodiscard]] at::Tensor forward(const Call& call) const override {
    const at::Tensor gated = call.inputs[0].mul(call.weights[0].sigmoid());
    return call.training ? gated.mul(gated.new_empty(gated.sizes()).uniform_(0.5, 1.5, call.generator))
                         : gated;
  }
};

}  // namespace

VEGA_PLUGIN(registry) { registry.add<vega::Operation, NoisyGate>("NoisyGate", "A learnt gate with noise."); }
