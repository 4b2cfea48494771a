#pragma once

#include <vector>

#include "algorithms/parts/history.hpp"

namespace vega::search {

/// Whether `a` is nowhere worse than `b`, and somewhere better.
bool dominates(const Rewards& a, const Rewards& b);

struct Ranking {
  /// Best first.
  std::vector<TrialId> trials;
  /// How many of them no other dominates.
  std::size_t front = 0;
};

/// NSGA-II's order of the scored ones among `trials`: front by front, and in each the least crowded first.
/// Ties keep their order.
Ranking rank_trials(const History& history, std::vector<TrialId> trials,
                    Rewards TrialRecord::* by = &TrialRecord::rewards);

/// NSGA-II's survivors: whenever `size` newcomers have joined, only the best `size` stay.
class Population {
 public:
  explicit Population(std::size_t size) : size_(size) {}

  void admit(const History& history, TrialId trial);
  [[nodiscard]] Ranking ranked(const History& history) const;

 private:
  std::size_t size_;
  std::vector<TrialId> members_;
};

}  // namespace vega::search
