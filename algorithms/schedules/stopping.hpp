#pragma once

#include "algorithms/parts/budget.hpp"
#include "algorithms/parts/composed.hpp"

namespace vega::search {

/// Successive halving for trials that cannot pause. Each is given all its epochs, and is stopped once it is
/// not among the best one in `eta` at the last rung that it passed.
class StoppingSchedule final : public Schedule {
 public:
  StoppingSchedule(const Budget& settled, int min_epochs, int eta);

  [[nodiscard]] SearchPlan plan() const override;
  [[nodiscard]] Next next(const History& history, bool can_start) const override;
  [[nodiscard]] bool should_stop(const History& history, TrialId trial) const override;

 private:
  Budget budget_;
  int eta_;
  std::vector<int> rungs_;
};

}  // namespace vega::search
