// The default algorithm: a ladder of rungs, filled by a Gaussian process.

#include <algorithm>

#include "algorithms/register.hpp"
#include "algorithms/samplers/model.hpp"
#include "algorithms/schedules/ladder.hpp"
#include "algorithms/schedules/stopping.hpp"

namespace vega::search {
namespace {

constexpr int kDefaultTrainings = 20;
constexpr double kCostPower = 0.3;
/// The share of its pace with which a curve is extended for the model.
constexpr double kScoredPace = 0.2;
constexpr double kGoodShare = 0.1;

/// Random trials before the model takes over: the smaller a part of a training each one costs, the more.
int scouts(int max_epochs) { return std::clamp(max_epochs * 2 / 5, 8, 20); }

/// The config's own values, if the space allows any of them.
std::optional<Proposal> configured(const SearchProblem& problem) {
  Point point = problem.space.blank();
  bool any = false;
  for (const Parameter& parameter : problem.space.parameters()) {
    const Value& own = problem.configured[parameter.key];
    if (const auto slots = own.is_null() ? std::nullopt : parameter.encode(own)) {
      std::ranges::copy(*slots, parameter.slots(point).begin());
      any = true;
    }
  }
  Rng rng(0);
  if (!any || !problem.space.repair(point, rng)) return {};
  return Proposal{std::move(point), "configured"};
}

/// Likes what both of two models like.
class Agreement final : public Surrogate {
 public:
  Agreement(std::unique_ptr<Surrogate> first, std::unique_ptr<Surrogate> second)
      : first_(std::move(first)), second_(std::move(second)) {}

  void recalibrate(const Evidence& evidence) override {
    first_->recalibrate(evidence);
    second_->recalibrate(evidence);
  }
  [[nodiscard]] Merit fit(const Evidence& evidence, Rng& rng) const override {
    Merit merit = first_->fit(evidence, rng);
    return product(std::move(merit), second_->fit(evidence, rng));
  }

 private:
  std::unique_ptr<Surrogate> first_;
  std::unique_ptr<Surrogate> second_;
};

class Auto final : public ComposedSearch {
 public:
  struct Params {
    Budget budget;
    int min_epochs = 1;
    void describe(Schema& s) {
      budget.describe(s, "no cap",
                      fmt::format("{} times max_epochs, unless num_sample or general.time_limit is given",
                                  kDefaultTrainings));
      s.field("policy.min_epochs", min_epochs, "The first rung, for trials whose first epochs say little.")
          .at_least(1);
    }
  };

  Auto(const Params& params, const SearchProblem& problem)
      : Auto(settle(params.budget, problem), params.min_epochs, problem) {}

 private:
  Auto(const Budget& budget, int min_epochs, const SearchProblem& problem)
      : ComposedSearch(problem, schedule(budget, std::min(min_epochs, *budget.max_epochs), problem),
                       sampler(problem, *budget.max_epochs, scouts(*budget.max_epochs / min_epochs))) {}

  static Budget settle(const Budget& given, const SearchProblem& problem) {
    Budget budget = given.settled(problem.epochs);
    if (!budget.trials && !budget.total_epochs && !problem.time_limited)
      budget.total_epochs = std::int64_t{kDefaultTrainings} * *budget.max_epochs;
    return budget;
  }

  static std::unique_ptr<Schedule> schedule(const Budget& budget, int min_epochs,
                                            const SearchProblem& problem) {
    if (!problem.can_pause) return std::make_unique<StoppingSchedule>(budget, min_epochs, 3);
    return std::make_unique<LadderSchedule>(budget, min_epochs, problem.objectives,
                                            scouts(*budget.max_epochs / min_epochs));
  }

  static std::unique_ptr<Sampler> sampler(const SearchProblem& problem, int max_epochs, int random_samples) {
    const auto by_outlook = [max_epochs](const History& history) -> Scorer {
      return [outlook = Outlook(history, max_epochs)](const TrialRecord& record) {
        return outlook.project(record, record.epoch, kScoredPace);
      };
    };
    std::unique_ptr<Surrogate> model = gp_surrogate(problem.space, {normal_scores});
    // Scores from different epochs are rough, and a density of the best is less misled by them. But it is
    // highest at those trials themselves.
    if (problem.objectives == 1 && max_epochs > 1) {
      model = std::make_unique<Agreement>(std::move(model), parzen_surrogate(kGoodShare));
      model = std::make_unique<Agreement>(std::move(model), novelty_surrogate());
    }
    return std::make_unique<ModelSampler>(problem, std::move(model),
                                          ModelOptions{.random_samples = random_samples,
                                                       .scorer = by_outlook,
                                                       .cost_power = kCostPower,
                                                       .first = configured(problem)});
  }
};

}  // namespace

void register_auto(Registry& registry) {
  registry.add<SearchAlgorithm, Auto>(
      "Auto", "A model proposes trials, and their learning curves decide which go on.");
}

}  // namespace vega::search
