#pragma once

#include "algorithms/parts/budget.hpp"
#include "algorithms/parts/composed.hpp"
#include "algorithms/parts/outlook.hpp"

namespace vega::search {

/// One ladder of rungs that never waits and needs no budget in advance. Trials move up by where their curves
/// are heading, one that cannot catch the leader stays where it is, and the end of a budget goes to finishing
/// the most promising.
class LadderSchedule final : public Schedule {
 public:
  LadderSchedule(const Budget& settled, std::size_t objectives);

  [[nodiscard]] SearchPlan plan() const override;
  [[nodiscard]] Next next(const History& history, bool can_start) const override;

 private:
  [[nodiscard]] bool has_hope(const TrialRecord& record, const Outlook& outlook) const;
  /// The trial that has earned the step from this rung to the next.
  [[nodiscard]] std::optional<TrialId> climber(const History& history, const Outlook& outlook,
                                               std::size_t rung) const;
  /// The unfinished trial, on any rung, that is likeliest to win with the epochs that are left.
  [[nodiscard]] std::optional<TrialId> finisher(const History& history, const Outlook& outlook) const;
  [[nodiscard]] std::optional<TrialId> choose(const History& history, bool closing) const;

  Budget budget_;
  bool several_objectives_;
  std::vector<int> rungs_;
};

}  // namespace vega::search
