#include <algorithm>
#include <cmath>

#include "vega/plugin.hpp"
#include "vega/torch/operation.hpp"

namespace {

/// x + sin(a x)^2 / a, with a learnt frequency for each channel: an activation for periodic signals.
class Snake final : public vega::TorchOperation {
 public:
  struct Params {
    double frequency = 1;
    void describe(vega::Schema& s) { s.field("frequency", frequency, "At the start of training.").above(0); }
  };
  explicit Snake(Params params) : frequency_(params.frequency) {}

  [[nodiscard]] vega::Shape output_shape(const std::vector<vega::Shape>& inputs) const override {
    if (inputs.size() != 1) throw vega::InputError("MyClass takes one input");
    return inputs[0];
  }
  [[nodiscard]] std::vector<vega::WeightSpec> weights(const std::vector<vega::Shape>& inputs) const override {
    vega::Shape shape(inputs[0].size(), 1);
    shape[0] = inputs[0][0];
    return {{"log_frequency", shape}};
  }
  void initialize(std::size_t /*index*/, vega::Tensor& weight, vega::Rng& /*rng*/) const override {
    std::ranges::fill(weight.as<float>(), static_cast<float>(std::log(frequency_)));
  }

  [[nodiscard]] at::Tensor forward(const Call& call) const override {
    const at::Tensor frequency = call.weights[0].exp();
    return call.inputs[0].add(call.inputs[0].mul(frequency).sin().square().div(frequency));
  }

 private:
  double frequency_;
};

}  // namespace

VEGA_PLUGIN(registry) { registry.add<vega::Operation, Snake>("MyClass", "The Snake activation."); }
