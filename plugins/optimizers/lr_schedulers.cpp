// PyTorch's schedules in closed form, and Vega's warm-up. A length that is not given follows the trial's
// horizon.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "vega/lr_scheduler.hpp"
#include "vega/plugin.hpp"

namespace vega {
namespace {

using Count = std::optional<std::int64_t>;

/// Progress in epochs or in batches.
struct Time {
  std::int64_t now;
  std::int64_t length;
};

/// From `from` at a share of 0 to `to` at 1.
double along_cosine(double from, double to, double share) {
  return std::lerp(to, from, (1 + std::cos(std::numbers::pi * share)) / 2);
}

/// `Curve` is a schedule's parameters, with `at(base, time)`.
template <class Curve>
class Scheduler final : public LrScheduler {
 public:
  using Params = Curve;
  Scheduler(Curve curve, const Context& context)
      : curve_(std::move(curve)), by_epoch_(context.by_epoch.value_or(true)) {}

  [[nodiscard]] Rates rates(double base, const Progress& progress) const override {
    return {curve_.at(base, {progress.position(by_epoch_), progress.length(by_epoch_)})};
  }

 private:
  Curve curve_;
  bool by_epoch_;
};

/// What all of PyTorch's schedulers take.
void describe_common(Schema& s) { s.ignored({"last_epoch", "verbose"}); }

struct Constant {
  static void describe(Schema& /*s*/) {}
  static double at(double base, Time /*time*/) { return base; }
};

struct ConstantFactor {
  double factor = 1.0 / 3;
  std::int64_t total_iters = 5;
  void describe(Schema& s) {
    s.field("factor", factor, "Multiplies the rate at first.").at_least(0).at_most(1);
    s.field("total_iters", total_iters, "How long the factor holds.").at_least(0);
    describe_common(s);
  }
  [[nodiscard]] double at(double base, Time time) const {
    return time.now < total_iters ? base * factor : base;
  }
};

struct Step {
  Count step_size;
  double gamma = 0.1;
  void describe(Schema& s) {
    s.field("step_size", step_size, "Time between decays; by default a third of the training.").at_least(1);
    s.field("gamma", gamma, "Factor of each decay.").at_least(0);
    describe_common(s);
  }
  [[nodiscard]] double at(double base, Time time) const {
    const std::int64_t decays = time.now / step_size.value_or((time.length + 2) / 3);
    return base * std::pow(gamma, decays);
  }
};

struct MultiStep {
  std::optional<std::vector<std::int64_t>> milestones;
  double gamma = 0.1;
  void describe(Schema& s) {
    s.field("milestones", milestones, "When to decay; by default at a half and three quarters.").at_least(0);
    s.field("gamma", gamma, "Factor of each decay.").at_least(0);
    describe_common(s);
  }
  [[nodiscard]] double at(double base, Time time) const {
    const std::int64_t decays =
        milestones ? std::ranges::count_if(*milestones, [&](std::int64_t when) { return when <= time.now; })
                   : int{2 * time.now >= time.length} + int{4 * time.now >= 3 * time.length};
    return base * std::pow(gamma, decays);
  }
};

struct Exponential {
  std::optional<double> gamma;
  void describe(Schema& s) {
    s.field("gamma", gamma, "Factor of each decay; by default the rate ends at a hundredth.").at_least(0);
    describe_common(s);
  }
  [[nodiscard]] double at(double base, Time time) const {
    return base * std::pow(gamma.value_or(std::pow(0.01, 1.0 / time.length)), time.now);
  }
};

struct Cosine {
  Count period;
  double eta_min = 0;
  void describe(Schema& s) {
    s.field("T_max", period, "When the rate is lowest; by default at the end.").at_least(1);
    s.field("eta_min", eta_min, "The lowest rate.").at_least(0);
    describe_common(s);
  }
  [[nodiscard]] double at(double base, Time time) const {
    // Past the horizon, the last rate holds.
    const double now = period ? time.now : std::min(time.now, time.length - 1);
    return along_cosine(base, eta_min, now / period.value_or(time.length));
  }
};

struct OneCycle {
  std::optional<double> max_lr;
  Count total_steps;
  Count epochs;
  Count steps_per_epoch;
  double pct_start = 0.3;
  std::string anneal_strategy = "cos";
  bool cycle_momentum = true;
  double base_momentum = 0.85;
  double max_momentum = 0.95;
  double div_factor = 25;
  double final_div_factor = 1e4;
  bool three_phase = false;

  void describe(Schema& s) {
    s.field("max_lr", max_lr, "The peak; by default the optimizer's rate.").at_least(0);
    s.field("total_steps", total_steps, "The cycle's length; by default the training's.").at_least(1);
    s.field("epochs", epochs, "Times steps_per_epoch, another way to give the length.").at_least(1);
    s.field("steps_per_epoch", steps_per_epoch, "By default the batches of an epoch.").at_least(1);
    s.field("pct_start", pct_start, "The share of the cycle in which the rate rises.").at_least(0).at_most(1);
    s.field("anneal_strategy", anneal_strategy, "The shape of each phase.").one_of({"cos", "linear"});
    s.field("cycle_momentum", cycle_momentum, "Move the momentum against the rate.");
    s.field("base_momentum", base_momentum, "The momentum at the peak.").at_least(0).below(1);
    s.field("max_momentum", max_momentum, "The momentum at both ends.").at_least(0).below(1);
    s.field("div_factor", div_factor, "The peak over the first rate.").above(0);
    s.field("final_div_factor", final_div_factor, "The first rate over the last.").above(0);
    s.field("three_phase", three_phase, "Fall as quickly as the rate rose, then on to the last rate.");
    describe_common(s);
  }
};

class OneCycleScheduler final : public LrScheduler {
 public:
  using Params = OneCycle;
  OneCycleScheduler(Params params, const Context& context)
      : params_(std::move(params)), by_epoch_(context.by_epoch.value_or(false)) {}

  [[nodiscard]] bool sets_momentum() const override { return params_.cycle_momentum; }

  [[nodiscard]] Rates rates(double base, const Progress& progress) const override {
    const OneCycle& p = params_;
    const double length =
        p.total_steps.value_or(p.epochs.value_or(progress.horizon) *
                               p.steps_per_epoch.value_or(by_epoch_ ? 1 : progress.batches_per_epoch));
    const double peak = p.max_lr.value_or(base);
    const Corner first{0, peak / p.div_factor, p.max_momentum};
    const Corner top{(p.pct_start * length) - 1, peak, p.base_momentum};
    const Corner back = p.three_phase ? Corner{2 * top.time, first.rate, p.max_momentum} : top;
    const Corner last{length - 1, first.rate / p.final_div_factor, p.max_momentum};

    const double now = progress.position(by_epoch_);
    // A lone step would otherwise get the last rate, and learn nothing.
    if (length == 1 && now == 0) return between(top, top, now + 1);
    if (now <= top.time) return between(first, top, now);
    return now <= back.time ? between(top, back, now) : between(back, last, now);
  }

 private:
  struct Corner {
    double time;
    double rate;
    double momentum;
  };

  [[nodiscard]] Rates between(const Corner& from, const Corner& to, double now) const {
    const double share = now < to.time ? (now - from.time) / (to.time - from.time) : 1;
    const auto blend = [&](double a, double b) {
      return params_.anneal_strategy == "cos" ? along_cosine(a, b, share) : std::lerp(a, b, share);
    };
    Rates rates{blend(from.rate, to.rate)};
    if (params_.cycle_momentum) rates.momentum = blend(from.momentum, to.momentum);
    return rates;
  }

  Params params_;
  bool by_epoch_;
};

class Warmup final : public LrScheduler {
 public:
  struct Params {
    std::string type = "linear";
    Count iters;
    double ratio = 0.1;
    Value after;
    void describe(Schema& s) {
      s.field("warmup_type", type, "How the rate rises.").one_of({"constant", "linear", "exp"});
      s.field("warmup_iters", iters, "How long it rises; by default a tenth of the training.").at_least(1);
      s.field("warmup_ratio", ratio, "The share of the rate that it starts at.").above(0).at_most(1);
      s.field("after_scheduler_config", after, "The schedule that follows, as {type, params, by_epoch}.")
          .holds("lr_scheduler");
    }
  };

  Warmup(Params params, const Context& context)
      : params_(std::move(params)),
        by_epoch_(context.by_epoch.value_or(params_.iters.has_value())),
        after_(make_lr_scheduler(context.factory, params_.after, params_.after.is_null() ? "Constant" : "")) {
  }

  [[nodiscard]] bool sets_momentum() const override { return after_->sets_momentum(); }

  [[nodiscard]] Rates rates(double base, const Progress& progress) const override {
    Rates rates = after_->rates(base, progress);
    const std::int64_t length = params_.iters.value_or((progress.length(by_epoch_) + 9) / 10);
    const double share = static_cast<double>(progress.position(by_epoch_)) / length;
    if (share >= 1) return rates;
    double factor = params_.ratio;
    if (params_.type == "linear") factor = std::lerp(params_.ratio, 1.0, share);
    if (params_.type == "exp") factor = std::pow(params_.ratio, 1 - share);
    rates.learning_rate = base * factor;
    return rates;
  }

 private:
  Params params_;
  bool by_epoch_;
  std::unique_ptr<LrScheduler> after_;
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  using namespace vega;
  registry.add<LrScheduler, Scheduler<Constant>>("Constant", "The optimizer's rate throughout.",
                                                 {"constant"});
  registry.add<LrScheduler, Scheduler<ConstantFactor>>("ConstantLR",
                                                       "A lower rate at first, then the full one.");
  registry.add<LrScheduler, Scheduler<Step>>("StepLR", "Decays at even intervals.");
  registry.add<LrScheduler, Scheduler<MultiStep>>("MultiStepLR", "Decays at milestones.");
  registry.add<LrScheduler, Scheduler<Exponential>>("ExponentialLR", "Decays every time.");
  registry.add<LrScheduler, Scheduler<Cosine>>("CosineAnnealingLR", "Falls along half a cosine.");
  registry.add<LrScheduler, OneCycleScheduler>("OneCycleLR", "Rises to a peak and falls, batch by batch.");
  registry.add<LrScheduler, Warmup>("WarmupScheduler",
                                    "Rises to the full rate, then follows another schedule.");
}
