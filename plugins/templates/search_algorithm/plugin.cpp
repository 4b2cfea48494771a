#include <algorithm>

#include "vega/search_algorithm.hpp"

namespace {

/// Begins at random, and then keeps changing one hyperparameter of the best trial so far.
class HillClimb final : public vega::SearchAlgorithm {
 public:
  struct Params {
    int trials = 20;
    int random_trials = 4;
    void describe(vega::Schema& s) {
      s.field("trials", trials, "In all.").at_least(1);
      s.field("random_trials", random_trials, "Drawn at random before the climb.").at_least(1);
    }
  };
  HillClimb(Params params, const Context& problem) : params_(params), problem_(problem) {}

  [[nodiscard]] vega::SearchPlan plan() const override {
    return {.max_epochs = problem_.epochs,
            .trials = params_.trials,
            .total_epochs = std::int64_t{params_.trials} * problem_.epochs};
  }

  [[nodiscard]] vega::Next ask(vega::Rng& rng) const override {
    constexpr int kAttempts = 100;
    if (std::ssize(samples_) >= params_.trials) return vega::Done{"all trials have begun"};
    const vega::ParameterSpace& space = problem_.space;
    // When all neighbours have been tried, it jumps.
    for (int attempt = 0; attempt < 2 * kAttempts; ++attempt) {
      const bool climbs = best_ && std::ssize(samples_) >= params_.random_trials && attempt < kAttempts;
      vega::Point point = climbs ? space.encode(samples_[best_->trial]) : space.draw(rng);
      if (climbs) space.parameters()[rng.below(std::ssize(space.parameters()))].draw(point, rng);
      if (!space.repair(point, rng)) continue;
      const vega::Candidate sample = space.decode(point);
      if (std::ranges::count(samples_, sample) == 0)
        return vega::Start{
            .sample = sample, .epochs = problem_.epochs, .source = climbs ? "climb" : "random"};
    }
    return vega::Done{"no new sample was found"};
  }

  void tell(const vega::TrialEvent& event) override {
    if (const auto* started = std::get_if<vega::Started>(&event)) samples_.push_back(started->start.sample);
    const auto* report = std::get_if<vega::Reported>(&event);
    if (report != nullptr && (!best_ || report->rewards > best_->rewards)) best_ = *report;
  }

 private:
  Params params_;
  const Context& problem_;
  /// By trial.
  std::vector<vega::Candidate> samples_;
  std::optional<vega::Reported> best_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::SearchAlgorithm, HillClimb>("MyClass", "Changes one hyperparameter of the best trial.");
}
