#include <algorithm>

#include "algorithms/models/gaussian_process.hpp"
#include "algorithms/models/surrogate.hpp"
#include "algorithms/parts/pareto.hpp"

namespace vega::search {
namespace {

std::vector<Rewards> pareto_front(const std::vector<std::vector<double>>& targets) {
  std::vector<Rewards> front;
  for (std::size_t row = 0; row < targets.front().size(); ++row) {
    Rewards rewards(targets.size());
    for (std::size_t objective = 0; objective < targets.size(); ++objective)
      rewards[objective] = targets[objective][row];
    if (std::ranges::any_of(front, [&](const Rewards& member) { return dominates(member, rewards); }))
      continue;
    std::erase_if(front, [&](const Rewards& member) { return dominates(rewards, member); });
    front.push_back(std::move(rewards));
  }
  return front;
}

/// How much worse in every objective `rewards` could be before a member of the front is as good.
double lead_over(const std::vector<Rewards>& front, const Rewards& rewards) {
  double least = HUGE_VAL;
  for (const Rewards& member : front) {
    double most = 0;
    for (std::size_t i = 0; i < rewards.size(); ++i) most = std::max(most, rewards[i] - member[i]);
    least = std::min(least, most);
    if (least == 0) break;
  }
  return least;
}

Merit expected_lead(std::vector<GaussianProcess> models, std::vector<Rewards> front, Rng& rng) {
  constexpr std::size_t kDraws = 32;
  Rows draws{models.size(), std::vector<double>(kDraws * models.size())};
  std::ranges::generate(draws.values, [&] { return rng.normal(); });
  return [models = std::move(models), front = std::move(front), draws](const Rows& rows) {
    std::vector<std::vector<Belief>> beliefs(models.size());
    for (std::size_t i = 0; i < models.size(); ++i) beliefs[i] = models[i].predict(rows);
    std::vector<double> merits(rows.size());
    Rewards rewards(models.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t draw = 0; draw < kDraws; ++draw) {
        for (std::size_t i = 0; i < models.size(); ++i)
          rewards[i] = beliefs[i][row].mean + (beliefs[i][row].deviation * draws[draw][i]);
        merits[row] += lead_over(front, rewards) / kDraws;
      }
    }
    return merits;
  };
}

Merit by_belief(GaussianProcess model, double (*merit)(const Belief&, double), double level) {
  return [model = std::move(model), merit, level](const Rows& rows) {
    std::vector<double> merits;
    for (const Belief& belief : model.predict(rows)) merits.push_back(merit(belief, level));
    return merits;
  };
}

/// Fits its kernels to the evidence of the last `recalibrate`, when they are first needed.
class CalibratedGp : public Surrogate {
 public:
  CalibratedGp(const ParameterSpace& space, GpOptions options)
      : groups_(Features(space).groups()), options_(options) {}

  void recalibrate(const Evidence& evidence) final {
    calibration_ = evidence;
    kernels_.clear();
  }

 protected:
  [[nodiscard]] std::vector<double> transform(const std::vector<double>& targets) const {
    return targets.empty() ? targets : options_.transform(targets);
  }

  [[nodiscard]] const Kernel& kernel(std::size_t objective) const {
    while (kernels_.size() <= objective) {
      const bool known = kernels_.size() < calibration_.targets.size();
      const std::vector<double> targets =
          known ? transform(calibration_.targets[kernels_.size()]) : std::vector<double>();
      kernels_.push_back(Kernel::fit(calibration_.inputs, targets, groups_, options_.warp_inputs));
    }
    return kernels_[objective];
  }

 private:
  std::vector<std::size_t> groups_;
  GpOptions options_;
  Evidence calibration_;
  mutable std::vector<Kernel> kernels_;
};

class GpSurrogate final : public CalibratedGp {
 public:
  using CalibratedGp::CalibratedGp;

  [[nodiscard]] Merit fit(const Evidence& evidence, Rng& rng) const override {
    std::vector<GaussianProcess> models;
    std::vector<std::vector<double>> fitted(evidence.targets.size());
    for (std::size_t i = 0; i < evidence.targets.size(); ++i) {
      models.emplace_back(kernel(i), evidence.inputs, transform(evidence.targets[i]));
      // What is to be improved on is what the model believes of the results, which takes out their luck.
      for (const Belief& belief : models.back().predict(evidence.inputs)) fitted[i].push_back(belief.mean);
    }
    if (models.size() > 1) return expected_lead(std::move(models), pareto_front(fitted), rng);
    return by_belief(models.front(), expected_improvement, std::ranges::max(fitted.front()));
  }
};

class GpClassifier final : public CalibratedGp {
 public:
  explicit GpClassifier(const ParameterSpace& space)
      : CalibratedGp(space, {[](std::vector<double> labels) { return labels; }}) {}

  [[nodiscard]] Merit fit(const Evidence& evidence, Rng& /*rng*/) const override {
    // Where nothing has ever been trained the promise stays high, and would outweigh any small chance.
    const auto if_likely = [](const Belief& belief, double level) {
      return belief.mean > level ? chance_above(belief, level) : 0;
    };
    return by_belief({kernel(0), evidence.inputs, evidence.targets.front()}, if_likely, 0);
  }
};

}  // namespace

std::unique_ptr<Surrogate> gp_surrogate(const ParameterSpace& space, GpOptions options) {
  return std::make_unique<GpSurrogate>(space, options);
}

std::unique_ptr<Surrogate> gp_classifier(const ParameterSpace& space) {
  return std::make_unique<GpClassifier>(space);
}

}  // namespace vega::search
