// The default algorithm: a ladder of rungs, filled by a Gaussian process.

#include <algorithm>

#include "algorithms/register.hpp"
#include "algorithms/samplers/model.hpp"
#include "algorithms/schedules/ladder.hpp"

namespace vega::search {
namespace {

constexpr int kDefaultTrainings = 20;
constexpr int kRandomSamples = 6;
constexpr double kCostPower = 0.3;
/// The share of its pace with which a curve is extended for the model.
constexpr double kScoredPace = 0.3;

/// The config's own values where the space allows them, and elsewhere the middle of each range.
std::optional<Proposal> first_guess(const SearchProblem& problem) {
  Proposal guess{problem.space.blank(), "middle"};
  for (const Parameter& parameter : problem.space.parameters()) {
    const Value& own = problem.configured[parameter.key];
    if (const auto slots = own.is_null() ? std::nullopt : parameter.encode(own)) {
      std::ranges::copy(*slots, parameter.slots(guess.point).begin());
      guess.source = "configured";
    } else if (parameter.ordered) {
      guess.point[parameter.offset] = parameter.from_unit(0.5);
    }
  }
  Rng rng(0);
  return problem.space.repair(guess.point, rng) ? std::optional(guess) : std::nullopt;
}

class Auto final : public ComposedSearch {
 public:
  struct Params {
    Budget budget;
    void describe(Schema& s) {
      budget.describe(s, "no cap",
                      fmt::format("{} times max_epochs, unless num_sample or general.time_limit is given",
                                  kDefaultTrainings));
    }
  };

  Auto(const Params& params, const SearchProblem& problem) : Auto(settle(params.budget, problem), problem) {}

 private:
  Auto(const Budget& budget, const SearchProblem& problem)
      : ComposedSearch(problem, std::make_unique<LadderSchedule>(budget, problem.objectives),
                       sampler(problem, *budget.max_epochs)) {}

  static Budget settle(const Budget& given, const SearchProblem& problem) {
    Budget budget = given.settled(problem.epochs);
    if (!budget.trials && !budget.total_epochs && !problem.time_limited)
      budget.total_epochs = std::int64_t{kDefaultTrainings} * *budget.max_epochs;
    return budget;
  }

  static std::unique_ptr<Sampler> sampler(const SearchProblem& problem, int max_epochs) {
    const auto by_outlook = [max_epochs](const History& history) -> Scorer {
      return [outlook = Outlook(history, max_epochs)](const TrialRecord& record) {
        return outlook.project(record, record.epoch, kScoredPace);
      };
    };
    return std::make_unique<ModelSampler>(problem, gp_surrogate(problem.space, {normal_scores}),
                                          ModelOptions{.random_samples = kRandomSamples,
                                                       .scorer = by_outlook,
                                                       .cost_power = kCostPower,
                                                       .first = first_guess(problem)});
  }
};

}  // namespace

void register_auto(Registry& registry) {
  registry.add<SearchAlgorithm, Auto>(
      "Auto", "A model proposes trials, and their learning curves decide which go on.");
}

}  // namespace vega::search
