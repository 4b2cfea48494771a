// The algorithms that stop poor trials early, by successive halving.

#include "algorithms/register.hpp"
#include "algorithms/samplers/tuner.hpp"
#include "algorithms/schedules/brackets.hpp"
#include "algorithms/schedules/stopping.hpp"

namespace vega::search {
namespace {

/// What holds under `total_epochs: -1`, as in Vega.
constexpr int kUncappedMaxEpochs = 81;

struct HalvingParams {
  std::int64_t default_total = 50;
  std::int64_t uncapped_trials = 9;
  Budget budget;
  int min_epochs = 1;
  int eta = 3;

  void describe(Schema& s) {
    budget.describe(s, fmt::format("what total_epochs allows, or {}", uncapped_trials),
                    fmt::format("{}, unless num_sample is given", default_total),
                    fmt::format("derived from total_epochs, or {} if that is -1", kUncappedMaxEpochs));
    s.field("policy.min_epochs", min_epochs, "The epochs of the first rung.")
        .at_least(1)
        .at_most(kMostEpochs);
    s.field("policy.eta", eta, "One trial in eta moves up, to eta times the epochs.")
        .at_least(2)
        .at_most(100);
  }

  /// `derive` makes `max_epochs` from `total_epochs`.
  [[nodiscard]] Budget settled(const std::function<int(std::int64_t)>& derive) const {
    const std::int64_t total = budget.total_epochs.value_or(default_total);
    Budget full = budget;
    if (!budget.trials && total < 0) full.trials = uncapped_trials;
    if (!budget.trials) full.total_epochs = total;
    full = full.settled(total < 0 ? std::max(kUncappedMaxEpochs, min_epochs) : derive(total));
    if (min_epochs > *full.max_epochs) {
      throw ParameterError("policy.min_epochs", "is more than the {} epochs that one trial can get",
                           *full.max_epochs);
    }
    return full;
  }

  [[nodiscard]] std::unique_ptr<Schedule> schedule(const Budget& full,
                                                   decltype(BracketLayout::single) lay_out, Halving rule,
                                                   const SearchProblem& problem) const {
    if (!problem.can_pause) return std::make_unique<StoppingSchedule>(full, min_epochs, eta);
    return std::make_unique<BracketSchedule>(lay_out(full, min_epochs, eta), rule);
  }
};

template <Halving kHalving>
class OneBracket final : public ComposedSearch {
 public:
  using Params = HalvingParams;
  OneBracket(const Params& params, const SearchProblem& problem)
      : ComposedSearch(problem, schedule(params, problem), std::make_unique<RandomSampler>()) {}

 private:
  static std::unique_ptr<Schedule> schedule(const Params& p, const SearchProblem& problem) {
    const Budget budget =
        p.settled([&](std::int64_t total) { return asha_max_epochs(total, p.min_epochs, p.eta); });
    return p.schedule(budget, BracketLayout::single, kHalving, problem);
  }
};

struct HyperbandParams {
  HalvingParams halving{.default_total = 81, .uncapped_trials = 40};
  int repeat_times = 1;

  void describe(Schema& s) {
    halving.describe(s);
    s.field("policy.repeat_times", repeat_times,
            "The rounds of brackets to allow for when deriving max_epochs.")
        .at_least(1)
        .at_most(100);
  }

  [[nodiscard]] std::unique_ptr<Schedule> schedule(Halving rule, const SearchProblem& problem) const {
    const Budget budget = halving.settled([&](std::int64_t total) {
      return bohb_max_epochs(total, halving.min_epochs, halving.eta, repeat_times);
    });
    return halving.schedule(budget, BracketLayout::hyperband, rule, problem);
  }
};

class Hyperband final : public ComposedSearch {
 public:
  using Params = HyperbandParams;
  Hyperband(const Params& params, const SearchProblem& problem)
      : ComposedSearch(problem, params.schedule(Halving::synchronous, problem),
                       std::make_unique<RandomSampler>()) {}
};

class Bohb final : public ComposedSearch {
 public:
  struct Params {
    HyperbandParams brackets;
    Tuner tuner{.name = "TPE", .random_share = 0.1};

    void describe(Schema& s) {
      brackets.describe(s);
      tuner.describe(s, "random_samples");
      s.field("random_fraction", tuner.random_share, "The share of later trials that are random too.")
          .at_least(0)
          .at_most(1);
    }
  };
  Bohb(const Params& params, const SearchProblem& problem)
      : ComposedSearch(problem, params.brackets.schedule(Halving::synchronous, problem),
                       params.tuner.make(problem)) {}
};

class Boss final : public ComposedSearch {
 public:
  struct Params : Bohb::Params {
    Params() : Bohb::Params{{.repeat_times = 2}, {.name = "RF"}} {}
  };
  Boss(const Params& params, const SearchProblem& problem)
      : ComposedSearch(problem, params.brackets.schedule(Halving::sub_sampling, problem),
                       params.tuner.make(problem)) {
    if (problem.objectives > 1)
      throw ParameterError("", "BossHpo takes one objective; BohbHpo takes several");
  }
};

}  // namespace

void register_halving_searches(Registry& registry) {
  registry.add<SearchAlgorithm, OneBracket<Halving::synchronous>>(
      "SHA", "Successive halving of random trials, rung by rung.");
  registry.add<SearchAlgorithm, OneBracket<Halving::asynchronous>>(
      "AshaHpo", "Successive halving that never waits for a rung to fill.", {"ASHA"});
  registry.add<SearchAlgorithm, Hyperband>("Hyperband",
                                           "Brackets of successive halving, from bold to cautious.");
  registry.add<SearchAlgorithm, Bohb>("BohbHpo", "Hyperband's brackets, filled by a density model.",
                                      {"BOHB"});
  registry.add<SearchAlgorithm, Boss>(
      "BossHpo", "Brackets in which a trial that was left behind may catch up, filled by a model.", {"BOSS"});
}

}  // namespace vega::search
