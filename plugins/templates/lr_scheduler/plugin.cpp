#include <algorithm>

#include "vega/lr_scheduler.hpp"
#include "vega/plugin.hpp"

namespace {

/// Rises, holds the optimizer's rate, and falls to zero, each in a straight line.
class Trapezoid final : public vega::LrScheduler {
 public:
  struct Params {
    double warmup = 0.1;
    double decay = 0.2;
    void describe(vega::Schema& s) {
      s.field("warmup", warmup, "The share of the training in which the rate rises.").above(0).at_most(1);
      s.field("decay", decay, "The share in which it falls.").above(0).at_most(1);
    }
  };
  Trapezoid(Params params, const Context& context)
      : params_(params), by_epoch_(context.by_epoch.value_or(false)) {
    if (params.warmup + params.decay > 1) throw vega::ParameterError("decay", "warmup and decay overlap");
  }

  [[nodiscard]] vega::Rates rates(double base, const vega::Progress& progress) const override {
    const double done = (static_cast<double>(progress.position(by_epoch_)) + 0.5) /
                        static_cast<double>(progress.length(by_epoch_));
    return {base * std::clamp(std::min(done / params_.warmup, (1 - done) / params_.decay), 0.0, 1.0)};
  }

 private:
  Params params_;
  bool by_epoch_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::LrScheduler, Trapezoid>("MyClass", "Warms up, holds, then decays.");
}
