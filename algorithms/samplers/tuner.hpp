#pragma once

#include <string>

#include "algorithms/samplers/genetic.hpp"

namespace vega::search {

/// The sampler that an algorithm's `tuner` key names.
struct Tuner {
  std::string name;
  /// The share of a model's proposals that are random.
  double random_share = 0;
  std::optional<int> random_samples;
  GeneticRates rates;

  /// `warmup_key` is what the algorithm calls its number of random samples.
  void describe(Schema& s, const std::string& warmup_key);
  [[nodiscard]] std::unique_ptr<Sampler> make(const SearchProblem& problem) const;
};

}  // namespace vega::search
