#pragma once

#include <map>

#include "tests/support/support.hpp"
#include "vega/search_contract.hpp"

namespace vega::test {

inline const std::string kSquare =
    "[{key: x, type: FLOAT, range: [0, 1]}, {key: y, type: FLOAT, range: [0, 1]}]";

/// `algorithm` is a `search_algorithm` section, and `hyperparameters` the list in a `search_space`.
inline SimulatedSearch simulate(const std::string& algorithm, const Simulation& simulation = {},
                                const std::string& hyperparameters = kSquare) {
  const ParameterSpace space(yaml("hyperparameters: " + hyperparameters));
  return simulate_search(factory(), ClassSpec::flat(yaml(algorithm)), space, simulation);
}

/// Rewards that are the same at every epoch.
template <class Reward>
auto by_sample(Reward reward) {
  return [reward](TrialId, const Candidate& sample, int) { return std::vector<double>{reward(sample)}; };
}

inline double x_of(const Candidate& sample) { return sample["x"].as_double(); }

/// How many trials ended with each number of epochs.
inline std::map<int, int> lengths(const SimulatedSearch& search) {
  std::map<int, int> counts;
  for (const SimulatedTrial& trial : search.trials) ++counts[trial.epoch];
  return counts;
}

inline double best_reward(const SimulatedSearch& search) {
  double best = -HUGE_VAL;
  for (const SimulatedTrial& trial : search.trials) {
    if (!trial.dropped && !trial.best.empty()) best = std::max(best, trial.best.front());
  }
  return best;
}

}  // namespace vega::test
