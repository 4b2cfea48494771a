#pragma once

#include "algorithms/parts/budget.hpp"
#include "algorithms/parts/composed.hpp"

namespace vega::search {

/// The sizes of an evolution's rounds: the first, and each later one.
struct Generations {
  std::int64_t first = 0;
  std::int64_t later = 0;
};

/// Gives every trial `max_epochs`. With generations, each waits for the one before it to end.
class FlatSchedule final : public Schedule {
 public:
  explicit FlatSchedule(const Budget& settled, std::optional<Generations> generations = {});

  [[nodiscard]] SearchPlan plan() const override;
  [[nodiscard]] Next next(const History& history, bool can_start) const override;

 private:
  Budget budget_;
  std::optional<Generations> generations_;
};

}  // namespace vega::search
