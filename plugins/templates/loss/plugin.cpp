#include <algorithm>
#include <cmath>

#include "vega/loss.hpp"
#include "vega/plugin.hpp"

namespace {

/// Cross-entropy times (1 - p)^gamma, where p is the probability of the right class.
class FocalLoss final : public vega::Loss {
 public:
  struct Params {
    double gamma = 2;
    void describe(vega::Schema& s) {
      s.field("gamma", gamma, "How much less easy samples count.").at_least(0);
    }
  };
  FocalLoss(Params params, const Context& context) : gamma_(params.gamma), width_(context.width()) {
    if (context.signature.task != vega::Task::classification)
      throw vega::ParameterError("", "it needs classes");
  }

  vega::LossSum evaluate(vega::Predictions outputs, const vega::Batch& batch,
                         std::span<const std::span<float>> gradients) const override {
    vega::LossSum sum{.count = static_cast<double>(batch.size)};
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      const auto logits = outputs[0].subspan(sample * width_, width_);
      const std::int64_t label = batch.targets.as<std::int64_t>()[sample];
      const double largest = std::ranges::max(logits);
      double total = 0;
      for (const float logit : logits) total += std::exp(logit - largest);
      const double shift = largest + std::log(total);

      const double log_p = logits[label] - shift;
      const double miss = std::max(-std::expm1(log_p), 1e-12);
      const double weight = std::pow(miss, gamma_);
      sum.total -= weight * log_p;
      const double slope = weight * (1 - (gamma_ * std::exp(log_p) * log_p / miss));
      for (std::int64_t i = 0; i < width_; ++i)
        gradients[0][(sample * width_) + i] =
            static_cast<float>(slope * (std::exp(logits[i] - shift) - (i == label ? 1 : 0)));
    }
    return sum;
  }

 private:
  double gamma_;
  std::int64_t width_;
};

}  // namespace

VEGA_PLUGIN(registry) { registry.add<vega::Loss, FocalLoss>("MyClass", "Focal loss, for rare classes."); }
