// PyTorch's optimizers, with its parameters and defaults.

#include "plugins/optimizers/fused.hpp"
#include "vega/plugin.hpp"

namespace vega::optimizers {
namespace {

using Slots = std::vector<Optimizer::Slot>;

template <class Array>
constexpr std::size_t kSizeOf = std::tuple_size_v<std::remove_cvref_t<Array>>;

/// One step of a moving average.
struct Blend {
  Blend(double kept, double taken) : keep(kept), take(taken) {}
  explicit Blend(double kept) : Blend(kept, 1 - kept) {}

  template <class T>
  const T& operator()(T& average, const T& value) const {
    return average = (average * keep) + (value * take);
  }
  float keep;
  float take;
};

struct Sgd : CommonParams {
  static constexpr std::size_t kSlots = 0;
  double momentum = 0;
  double dampening = 0;
  bool nesterov = false;
  bool has_momentum = false;

  void describe(Schema& s) {
    declare(s);
    s.field("momentum", momentum, "Share of the last step that is kept.").at_least(0);
    s.field("dampening", dampening, "Share of the gradient that momentum leaves out.").at_least(0).at_most(1);
    s.field("nesterov", nesterov, "Use Nesterov's momentum.");
  }
  void prepare(const Optimizer::Context& context) {
    has_momentum = momentum > 0 || context.momentum_is_scheduled;
    if (nesterov && dampening != 0) throw ParameterError("nesterov", "needs a dampening of 0");
  }
  [[nodiscard]] Slots slots() const { return has_momentum ? Slots{{"momentum_buffer"}} : Slots{}; }

  [[nodiscard]] auto rule(const Update& update) const {
    const double kept = update.momentum.value_or(momentum);
    const Blend velocity(kept, update.step == 1 ? 1 : 1 - dampening);
    const float rate = update.learning_rate;
    const float of_gradient = nesterov ? rate : 0;
    const float of_velocity = nesterov ? rate * kept : rate;
    return [=](const auto& gradient, auto& slots) {
      if constexpr (kSizeOf<decltype(slots)> == 0) {
        return gradient * rate;
      } else {
        return (gradient * of_gradient) + (velocity(slots[0], gradient) * of_velocity);
      }
    };
  }
};

struct Adam : CommonParams {
  static constexpr std::size_t kSlots = 2;
  std::vector<double> betas{0.9, 0.999};
  double eps = 1e-8;
  bool amsgrad = false;

  void describe(Schema& s) {
    declare(s);
    s.field("betas", betas, "Decay of the averages of the gradient and of its square.").at_least(0).below(1);
    s.field("eps", eps, "Added to the divisor.").above(0);
    s.field("amsgrad", amsgrad, "Divide by the largest average so far.");
    s.field("decoupled_weight_decay", decoupled_weight_decay, "Decay the weights apart from the gradient.");
  }
  void prepare(const Optimizer::Context& /*context*/) const {
    if (betas.size() != 2) throw ParameterError("betas", "expected two numbers, got {}", betas.size());
  }
  [[nodiscard]] Slots slots() const {
    Slots all{{"exp_avg"}, {"exp_avg_sq"}};
    if (amsgrad) all.push_back({"max_exp_avg_sq"});
    return all;
  }

  [[nodiscard]] auto rule(const Update& update) const {
    const double beta = update.momentum.value_or(betas[0]);
    const float rate = update.learning_rate / (1 - std::pow(beta, update.step));
    const float correction = 1 / std::sqrt(1 - std::pow(betas[1], update.step));
    return [=, mean = Blend(beta), square = Blend(betas[1]), eps = static_cast<float>(eps)](
               const auto& gradient, auto& slots) {
      square(slots[1], gradient * gradient);
      if constexpr (kSizeOf<decltype(slots)> == 3) slots[2] = max(slots[2], slots[1]);
      return mean(slots[0], gradient) * rate / ((sqrt(slots.back()) * correction) + eps);
    };
  }
};

struct AdamW : Adam {
  AdamW() {
    weight_decay = 1e-2;
    decoupled_weight_decay = true;
  }
};

struct Adagrad : CommonParams {
  static constexpr std::size_t kSlots = 1;
  double lr_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;

  Adagrad() { lr = 1e-2; }
  void describe(Schema& s) {
    declare(s);
    s.field("lr_decay", lr_decay, "The rate is divided by 1 + lr_decay * steps.").at_least(0);
    s.field("initial_accumulator_value", initial_accumulator_value, "Start of the sum of squares.")
        .at_least(0);
    s.field("eps", eps, "Added to the divisor.").above(0);
  }
  [[nodiscard]] Slots slots() const { return {{"sum", static_cast<float>(initial_accumulator_value)}}; }

  [[nodiscard]] auto rule(const Update& update) const {
    const float rate = update.learning_rate / (1 + ((update.step - 1) * lr_decay));
    return [=, eps = static_cast<float>(eps)](const auto& gradient, auto& slots) {
      slots[0] = slots[0] + (gradient * gradient);
      return gradient * rate / (sqrt(slots[0]) + eps);
    };
  }
};

struct Adadelta : CommonParams {
  static constexpr std::size_t kSlots = 2;
  double rho = 0.9;
  double eps = 1e-6;

  Adadelta() { lr = 1; }
  void describe(Schema& s) {
    declare(s);
    s.field("rho", rho, "Decay of the averages of squares.").at_least(0).at_most(1);
    s.field("eps", eps, "Added under both roots.").above(0);
  }
  [[nodiscard]] static Slots slots() { return {{"square_avg"}, {"acc_delta"}}; }

  [[nodiscard]] auto rule(const Update& update) const {
    return [rate = static_cast<float>(update.learning_rate), blend = Blend(rho),
            eps = static_cast<float>(eps)](const auto& gradient, auto& slots) {
      const auto delta = gradient * sqrt((slots[1] + eps) / (blend(slots[0], gradient * gradient) + eps));
      blend(slots[1], delta * delta);
      return delta * rate;
    };
  }
};

struct RmsProp : CommonParams {
  static constexpr std::size_t kSlots = 2;
  double alpha = 0.99;
  double eps = 1e-8;
  double momentum = 0;
  bool centered = false;

  RmsProp() { lr = 1e-2; }
  void describe(Schema& s) {
    declare(s);
    s.field("alpha", alpha, "Decay of the average of squares.").at_least(0).at_most(1);
    s.field("eps", eps, "Added to the divisor.").above(0);
    s.field("momentum", momentum, "Share of the last step that is kept.").at_least(0);
    s.field("centered", centered, "Divide by the deviation, not by the root mean square.");
  }
  [[nodiscard]] Slots slots() const {
    Slots all{{"square_avg"}, {"momentum_buffer"}};
    if (centered) all.push_back({"grad_avg"});
    return all;
  }

  [[nodiscard]] auto rule(const Update& update) const {
    return [rate = static_cast<float>(update.learning_rate), blend = Blend(alpha),
            velocity = Blend(update.momentum.value_or(momentum), 1),
            eps = static_cast<float>(eps)](const auto& gradient, auto& slots) {
      auto square = blend(slots[0], gradient * gradient);
      if constexpr (kSizeOf<decltype(slots)> == 3) {
        const auto& mean = blend(slots[2], gradient);
        // Rounding can take the variance of a steady gradient below zero.
        square = max(square - (mean * mean), square * 0.0F);
      }
      return velocity(slots[1], gradient / (sqrt(square) + eps)) * rate;
    };
  }
};

}  // namespace
}  // namespace vega::optimizers

VEGA_PLUGIN(registry) {
  using namespace vega::optimizers;
  using vega::Optimizer;
  registry.add<Optimizer, Fused<Sgd>>("SGD", "Gradient descent, with momentum if wanted.", {"Momentum"});
  registry.add<Optimizer, Fused<Adam>>("Adam", "Steps scaled by moving averages of the gradient's moments.");
  registry.add<Optimizer, Fused<AdamW>>("AdamW", "Adam with decoupled weight decay.");
  registry.add<Optimizer, Fused<Adagrad>>("Adagrad", "Steps scaled by the sum of all squared gradients.");
  registry.add<Optimizer, Fused<Adadelta>>("Adadelta", "Steps scaled by the size of earlier steps.");
  registry.add<Optimizer, Fused<RmsProp>>("RMSprop", "Steps scaled by a moving average of squared gradients.",
                                          {"RMSProp"});
}
