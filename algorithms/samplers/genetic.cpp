#include "algorithms/samplers/genetic.hpp"

#include <algorithm>

#include "algorithms/parts/variation.hpp"

namespace vega::search {
namespace {

constexpr double kMutationScale = 0.15;

}  // namespace

std::optional<Proposal> BreedingSampler::propose(const History& history, Rng& rng) const {
  constexpr int kAttempts = 100;
  const Ranking parents = history.trials_spent() < random_samples_ ? Ranking{} : population_.ranked(history);
  for (int attempt = 0; attempt < kAttempts && !parents.trials.empty(); ++attempt) {
    Point child = breed(history, parents, rng);
    if (history.space().repair(child, rng) && history.is_new(child))
      return Proposal{std::move(child), "bred"};
  }
  return RandomSampler::propose(history, rng);
}

void GeneticRates::describe(Schema& s) {
  s.field("prob_crossover", crossover, "In breeding, the chance that a key comes from the second parent.")
      .at_least(0)
      .at_most(1);
  s.field("prob_mutation", mutation, "In breeding, the chance that a key mutates.")
      .alias("prob_mutatation")
      .at_least(0)
      .at_most(1);
}

Point GeneticSampler::breed(const History& history, const Ranking& parents, Rng& rng) const {
  const auto tournament = [&]() -> const Point& {
    const std::int64_t first = rng.below(std::ssize(parents.trials));
    return history[parents.trials[std::min(first, rng.below(std::ssize(parents.trials)))]].point;
  };
  Point child = tournament();
  const Point& other = tournament();
  for (const Parameter& parameter : history.space().parameters()) {
    // Bits cross one by one, unless a parent lacks them or their count would not survive it.
    if (parameter.counts.size() < 2 && parameter.is_set(child) && parameter.is_set(other)) {
      for (std::size_t slot = parameter.offset; slot < parameter.offset + parameter.width; ++slot) {
        if (rng.chance(rates_.crossover)) child[slot] = other[slot];
      }
    } else if (rng.chance(rates_.crossover)) {
      parameter.copy(other, child);
    }
    if (rng.chance(rates_.mutation)) mutate(parameter, child, kMutationScale, rng);
  }
  return child;
}

Point SpanSampler::breed(const History& history, const Ranking& parents, Rng& rng) const {
  const auto eligible =
      static_cast<std::int64_t>(std::min(std::max<std::size_t>(parents.front, 2), parents.trials.size()));
  Point child = history[parents.trials[rng.below(eligible)]].point;
  const Point& other = history[parents.trials[rng.below(eligible)]].point;
  const std::size_t one_end = rng.below(std::ssize(child));
  const std::size_t other_end = rng.below(std::ssize(child));
  const bool crossing = rng.chance(0.5);
  for (const Parameter& parameter : history.space().parameters()) {
    const std::size_t begin = std::max(parameter.offset, std::min(one_end, other_end));
    const std::size_t end = std::min(parameter.offset + parameter.width, std::max(one_end, other_end) + 1);
    if (begin >= end || !parameter.is_set(child) || (crossing && !parameter.is_set(other))) continue;
    if (!crossing && parameter.kind != Parameter::Kind::bits) {
      mutate(parameter, child, kMutationScale, rng);
    } else {
      for (std::size_t slot = begin; slot < end; ++slot)
        child[slot] = crossing ? other[slot] : 1 - child[slot];
    }
  }
  return child;
}

}  // namespace vega::search
