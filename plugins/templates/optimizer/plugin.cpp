#include "vega/plugin.hpp"
#include "vega/optimizer.hpp"

namespace {

/// Lion: every parameter moves by the learning rate, against the sign of its smoothed gradient.
class Lion final : public vega::Optimizer {
 public:
  struct Params {
    double lr = 1e-4;
    double beta1 = 0.9;
    double beta2 = 0.99;
    double weight_decay = 0;
    void describe(vega::Schema& s) {
      s.field("lr", lr, "The learning rate.").above(0);
      s.field("beta1", beta1, "The momentum's share in a step's direction.").at_least(0).below(1);
      s.field("beta2", beta2, "The share of the momentum that a step keeps.").at_least(0).below(1);
      s.field("weight_decay", weight_decay, "Decoupled, as in AdamW.").at_least(0);
    }
  };
  explicit Lion(Params params) : params_(params) {}

  [[nodiscard]] double learning_rate() const override { return params_.lr; }
  [[nodiscard]] std::vector<Slot> slots() const override { return {{"momentum"}}; }

  void apply(const vega::Update& update, std::span<float> parameters, std::span<const float> gradients,
             std::span<float> momentum) const override {
    const double beta1 = update.momentum.value_or(params_.beta1);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const double gradient = gradients[i] * update.gradient_scale;
      const double direction = (beta1 * momentum[i]) + ((1 - beta1) * gradient);
      const int sign = int{direction > 0} - int{direction < 0};
      parameters[i] -=
          static_cast<float>(update.learning_rate * (sign + (params_.weight_decay * parameters[i])));
      momentum[i] = static_cast<float>((params_.beta2 * momentum[i]) + ((1 - params_.beta2) * gradient));
    }
  }

 private:
  Params params_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Optimizer, Lion>("MyClass", "Lion: steps by the sign of the momentum.");
}
