#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "algorithms/parts/history.hpp"

namespace vega::search {

/// The results of the trials that paused after the same number of epochs, and which of them still wait there.
class Rung {
 public:
  void add(TrialId trial, const Rewards& rewards);
  /// The trial goes on or is dropped. Its result stays. Returns whether it was waiting.
  bool remove(TrialId trial);

  [[nodiscard]] std::int64_t results() const { return std::ssize(results_); }
  [[nodiscard]] bool has_waiting() const { return !waiting_.empty(); }
  /// With several objectives, the one that the fewest results dominate. Ties go to the earlier.
  [[nodiscard]] TrialId best_waiting() const;
  /// Those that wait and may be among the next `count` to go on.
  [[nodiscard]] std::vector<TrialId> foremost(std::int64_t count) const;

 private:
  struct Result {
    TrialId trial;
    Rewards rewards;
  };

  std::vector<Result> results_;
  std::unordered_map<TrialId, std::size_t> positions_;
  /// The negated first reward and the position of each that waits.
  std::set<std::pair<double, std::size_t>> waiting_;
  /// Brought up to date only when asked for, which keeps replay linear.
  mutable std::vector<int> dominated_by_;
};

}  // namespace vega::search
