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
  plan.lookahead = kFullLookahead;
  if (generations_ && *plan.trials > generations_->first) {
    plan.details.push_back(
        fmt::format("{} random trials, then generations of {}", generations_->first, generations_->later));
  }
  return plan;
}

Next FlatSchedule::next(const History& history, bool can_start) const {
  if (!can_start || !budget_.allows_start(history, *budget_.max_epochs)) return wait_or_finish(history);
  Start start{.epochs = *budget_.max_epochs};
  if (!generations_) return start;
  const auto [first, later] = *generations_;
  const std::int64_t bred = history.trials_spent() - first;
  if (bred >= 0 && bred % later == 0 && !history.running().empty()) return Wait{};
  const std::int64_t number = bred < 0 ? 0 : 1 + (bred / later);
  const std::int64_t before = bred < 0 ? 0 : history.trials_spent() - (bred % later);
  start.round = {fmt::format("generation {}", number),
                 static_cast<int>(std::min(bred < 0 ? first : later, *budget_.trials - before))};
  return start;
}

}  // namespace vega::search
