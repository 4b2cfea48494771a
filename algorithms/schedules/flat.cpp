#include "algorithms/schedules/flat.hpp"

#include <algorithm>

namespace vega::search {

FlatSchedule::FlatSchedule(const Budget& settled, std::optional<Generations> generations)
    : budget_(settled), generations_(generations) {
  const std::int64_t affordable =
      settled.total_epochs.value_or(kMostTrials * kMostEpochs) / *settled.max_epochs;
  budget_.trials = std::min(settled.trials.value_or(kMostTrials), affordable);
  budget_.total_epochs = *budget_.trials * *settled.max_epochs;
}

SearchPlan FlatSchedule::plan() const {
  SearchPlan plan = budget_.plan();
  if (generations_ && *plan.trials > generations_->first) {
    plan.details.push_back(
        fmt::format("{} random trials, then generations of {}", generations_->first, generations_->later));
  }
  return plan;
}

Next FlatSchedule::next(const History& history, bool can_start) const {
  if (!can_start || !budget_.allows_start(history, *budget_.max_epochs)) return wait_or_finish(history);
  if (generations_ && !history.running().empty()) {
    const std::int64_t bred = history.trials_spent() - generations_->first;
    if (bred >= 0 && bred % generations_->later == 0) return Wait{};
  }
  return Start{.epochs = *budget_.max_epochs};
}

}  // namespace vega::search
