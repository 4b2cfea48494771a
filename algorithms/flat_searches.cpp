// The algorithms that train every trial to the end.

#include <algorithm>

#include "algorithms/register.hpp"
#include "algorithms/samplers/grid.hpp"
#include "algorithms/samplers/tuner.hpp"
#include "algorithms/schedules/flat.hpp"

namespace vega::search {
namespace {

std::unique_ptr<Schedule> flat(const Budget& given, const SearchProblem& problem, std::int64_t default_trials,
                               std::optional<Generations> generations = {}) {
  Budget budget = given.settled(problem.epochs);
  if (!budget.trials && !budget.total_epochs) budget.trials = default_trials;
  return std::make_unique<FlatSchedule>(budget, generations);
}

class RandomSearch final : public ComposedSearch {
 public:
  struct Params {
    Budget budget;
    void describe(Schema& s) { budget.describe(s, "what total_epochs allows, or 10", "no cap"); }
  };
  RandomSearch(const Params& params, const SearchProblem& problem)
      : ComposedSearch(problem, flat(params.budget, problem, 10), std::make_unique<RandomSampler>()) {}
};

class GridSearch final : public ComposedSearch {
 public:
  struct Params {
    Budget budget;
    void describe(Schema& s) { budget.describe(s, "the whole grid", "no cap"); }
  };
  GridSearch(const Params& params, const SearchProblem& problem)
      : GridSearch(params.budget, problem, GridSampler(problem.space)) {}

 private:
  GridSearch(const Budget& budget, const SearchProblem& problem, const GridSampler& grid)
      : ComposedSearch(problem, flat(within(grid, budget, problem), problem, 0),
                       std::make_unique<GridSampler>(grid)) {}

  static Budget within(const GridSampler& grid, Budget budget, const SearchProblem& problem) {
    std::unordered_set<std::uint64_t> distinct;
    for (const Point& point : grid.points()) distinct.insert(fingerprint(point));
    for (const Candidate& sample : problem.initial)
      distinct.insert(fingerprint(problem.space.encode(sample)));
    budget.trials = std::min(budget.trials.value_or(kMostTrials), std::ssize(distinct));
    return budget;
  }
};

class BayesSearch final : public ComposedSearch {
 public:
  struct Params {
    Budget budget;
    Tuner tuner{.name = "RF"};

    void describe(Schema& s) {
      budget.describe(s, "what total_epochs allows, or 32", "no cap").alias("num_samples");
      tuner.describe(s, "warmup_count");
    }
  };
  BayesSearch(const Params& params, const SearchProblem& problem)
      : ComposedSearch(problem, flat(params.budget, problem, 32), params.tuner.make(problem)) {}
};

struct EvolutionParams {
  Budget budget;
  std::optional<int> random_samples;
  int generations = 4;
  int individuals = 8;

  void describe(Schema& s) {
    constexpr int kMost = 10'000;
    budget.describe(s, "what total_epochs allows, or all generations", "no cap");
    s.field("policy.random_samples", random_samples,
            "The size of the first, random generation. Default: 32, or a third of a smaller budget.")
        .alias("random_samples")
        .at_least(1)
        .at_most(kMost);
    s.field("policy.num_generation", generations, "The generations after the first.")
        .at_least(0)
        .at_most(kMost);
    s.field("policy.num_individual", individuals, "The size of each of those.").at_least(1).at_most(kMost);
  }

  [[nodiscard]] Generations sizes(const SearchProblem& problem) const {
    constexpr std::int64_t kUsualFirst = 32;
    const std::int64_t most = *flat(budget, problem, kMostTrials)->plan().trials;
    return {random_samples.value_or(std::clamp<std::int64_t>(most / 3, 2, kUsualFirst)), individuals};
  }
  [[nodiscard]] std::unique_ptr<Schedule> schedule(const SearchProblem& problem) const {
    const Generations rounds = sizes(problem);
    return flat(budget, problem, rounds.first + (rounds.later * generations), rounds);
  }
  [[nodiscard]] std::size_t population(const SearchProblem& problem) const {
    return std::max<std::int64_t>(sizes(problem).first / 2, individuals);
  }
};

class Nsga2 final : public ComposedSearch {
 public:
  struct Params {
    EvolutionParams evolution;
    GeneticRates rates;

    void describe(Schema& s) {
      evolution.describe(s);
      rates.describe(s);
    }
  };
  Nsga2(const Params& p, const SearchProblem& problem)
      : ComposedSearch(problem, p.evolution.schedule(problem),
                       std::make_unique<GeneticSampler>(p.evolution.sizes(problem).first,
                                                        p.evolution.population(problem), p.rates)) {}
};

class Evolution final : public ComposedSearch {
 public:
  using Params = EvolutionParams;
  Evolution(const Params& p, const SearchProblem& problem)
      : ComposedSearch(problem, p.schedule(problem),
                       std::make_unique<SpanSampler>(p.sizes(problem).first, p.population(problem))) {}
};

}  // namespace

void register_flat_searches(Registry& registry) {
  registry.add<SearchAlgorithm, RandomSearch>("RandomSearch", "Independent draws, each trained to the end.");
  registry.add<SearchAlgorithm, GridSearch>("GridSearch", "Every combination; a FLOAT needs 'slice'.");
  registry.add<SearchAlgorithm, BayesSearch>("BayesSearch", "A model of the results proposes each trial.");
  registry.add<SearchAlgorithm, Nsga2>("GA", "The genetic algorithm NSGA-II, for one objective or several.");
  registry.add<SearchAlgorithm, Evolution>("EvolutionAlgorithm",
                                           "Evolution from the Pareto front, by changing spans of values.");
}

}  // namespace vega::search
