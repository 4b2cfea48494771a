#include "algorithms/schedules/stopping.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "algorithms/schedules/sizing.hpp"

namespace vega::search {

StoppingSchedule::StoppingSchedule(const Budget& settled, int min_epochs, int eta)
    : budget_(settled), eta_(eta), rungs_(rung_epochs(min_epochs, *settled.max_epochs, eta)) {}

SearchPlan StoppingSchedule::plan() const {
  SearchPlan plan = budget_.plan();
  plan.details = {fmt::format("trials run on, and are compared at epochs {}", fmt::join(rungs_, ", "))};
  return plan;
}

Next StoppingSchedule::next(const History& history, bool can_start) const {
  // A running trial that is stopped gives epochs back, so the last few are handed out only when none runs.
  const int least = history.running().empty() ? rungs_.front() : rungs_.back();
  if (!can_start || !budget_.allows_start(history, least)) return wait_or_finish(history);
  return Start{.epochs =
                   static_cast<int>(std::min<std::int64_t>(rungs_.back(), budget_.epochs_left(history)))};
}

bool StoppingSchedule::should_stop(const History& history, TrialId trial) const {
  const TrialRecord& own = history[trial];
  if (own.epoch < rungs_.front()) return false;
  const int rung = *std::prev(std::ranges::upper_bound(rungs_, own.epoch));
  std::int64_t arrived = 0;
  std::int64_t ahead = 0;
  for (TrialId id = 0; id < history.size(); ++id) {
    const TrialRecord& other = history[id];
    if (other.epoch < rung || !other.scored()) continue;
    ++arrived;
    const bool as_good_otherwise = std::ranges::equal(
        other.rewards | std::views::drop(1), own.rewards | std::views::drop(1), std::greater_equal{});
    ahead += as_good_otherwise && other.reward_at(rung) > own.reward_at(rung) ? 1 : 0;
  }
  return ahead * eta_ >= arrived;
}

}  // namespace vega::search
