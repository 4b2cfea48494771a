#include "pipesteps/search/winners.hpp"

#include <algorithm>

namespace vega::steps {

std::vector<const TrialRecord*> winners(const StepState& step,
                                        const std::vector<const TrialRecord*>& trials) {
  std::vector<const TrialRecord*> front;
  const auto rewards_of = [&](const TrialRecord* trial) {
    return step.rewards(*trial, trial->epochs[trial->best]);
  };
  for (const TrialRecord* trial : trials) {
    if (!trial->has_result()) continue;
    const std::vector<double> own = rewards_of(trial);
    const auto is_as_good = [&](const TrialRecord* other) {
      return std::ranges::equal(rewards_of(other), own, std::greater_equal());
    };
    if (own.empty() || std::ranges::any_of(front, is_as_good)) continue;
    std::erase_if(front, [&](const TrialRecord* other) {
      return std::ranges::equal(own, rewards_of(other), std::greater_equal());
    });
    front.push_back(trial);
  }
  return front;
}

}  // namespace vega::steps
