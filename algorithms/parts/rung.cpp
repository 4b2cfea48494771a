#include "algorithms/parts/rung.hpp"

#include <algorithm>

#include "algorithms/parts/pareto.hpp"

namespace vega::search {

void Rung::add(TrialId trial, const Rewards& rewards) {
  positions_[trial] = results_.size();
  waiting_.emplace(-rewards.front(), results_.size());
  results_.push_back({trial, rewards});
}

bool Rung::remove(TrialId trial) {
  const auto found = positions_.find(trial);
  return found != positions_.end() &&
         waiting_.erase({-results_[found->second].rewards.front(), found->second}) > 0;
}

std::vector<TrialId> Rung::foremost(std::int64_t count) const {
  std::vector<TrialId> trials;
  for (const auto& [negated, position] : waiting_) {
    // With several objectives, later results can change the order.
    if (std::ssize(trials) >= count && results_[position].rewards.size() == 1) break;
    trials.push_back(results_[position].trial);
  }
  return trials;
}

TrialId Rung::best_waiting() const {
  if (results_.front().rewards.size() == 1) return results_[waiting_.begin()->second].trial;
  for (std::size_t added = dominated_by_.size(); added < results_.size(); ++added) {
    dominated_by_.push_back(0);
    for (std::size_t other = 0; other < added; ++other) {
      if (dominates(results_[other].rewards, results_[added].rewards)) ++dominated_by_[added];
      if (dominates(results_[added].rewards, results_[other].rewards)) ++dominated_by_[other];
    }
  }
  const auto standing = [&](const auto& entry) {
    return std::pair(dominated_by_[entry.second], entry.second);
  };
  return results_[std::ranges::min_element(waiting_, {}, standing)->second].trial;
}

}  // namespace vega::search
