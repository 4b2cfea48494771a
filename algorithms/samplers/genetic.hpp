#pragma once

#include "algorithms/parts/composed.hpp"
#include "algorithms/parts/pareto.hpp"
#include "vega/schema.hpp"

namespace vega::search {

/// Draws at random until `random_samples` trials have begun, and then breeds from a population.
class BreedingSampler : public RandomSampler {
 public:
  BreedingSampler(std::int64_t random_samples, std::size_t population)
      : random_samples_(random_samples), population_(population) {}

  [[nodiscard]] std::optional<Proposal> propose(const History& history, Rng& rng) const override;
  void observe(const History& history, TrialId trial) override { population_.admit(history, trial); }
  [[nodiscard]] int lookahead() const override { return kFullLookahead / 2; }

 private:
  /// The child may need repair.
  [[nodiscard]] virtual Point breed(const History& history, const Ranking& parents, Rng& rng) const = 0;

  std::int64_t random_samples_;
  Population population_;
};

struct GeneticRates {
  double crossover = 0.6;
  double mutation = 0.2;
  void describe(Schema& s);
};

/// NSGA-II: parents by tournament, then uniform crossover and mutation.
class GeneticSampler final : public BreedingSampler {
 public:
  GeneticSampler(std::int64_t random_samples, std::size_t population, GeneticRates rates)
      : BreedingSampler(random_samples, population), rates_(rates) {}

 private:
  [[nodiscard]] Point breed(const History& history, const Ranking& parents, Rng& rng) const override;

  GeneticRates rates_;
};

/// Vega's evolution: of two parents from the Pareto front, a span of the first is changed or taken from the
/// second.
class SpanSampler final : public BreedingSampler {
 public:
  using BreedingSampler::BreedingSampler;

 private:
  [[nodiscard]] Point breed(const History& history, const Ranking& parents, Rng& rng) const override;
};

}  // namespace vega::search
