#pragma once

#include <deque>

#include "algorithms/parts/budget.hpp"
#include "algorithms/parts/composed.hpp"
#include "algorithms/parts/outlook.hpp"

namespace vega::search {

/// One ladder of rungs that never waits and needs no budget in advance. Trials move up by where their curves
/// are heading, one that cannot catch the leader stays where it is, and the end of a budget or of the time
/// goes to finishing the most promising. Each rung remembers a bounded number of trials.
class LadderSchedule final : public Schedule {
 public:
  /// On a long ladder, trials after the first `scouts` begin at the second rung, where a slope is known.
  LadderSchedule(const Budget& settled, int min_epochs, std::size_t objectives, std::int64_t scouts);

  [[nodiscard]] SearchPlan plan() const override;
  [[nodiscard]] Next next(const History& history, bool can_start) const override;
  [[nodiscard]] std::optional<Promote> urgent(const History& history, const TimeLeft& time) const override;
  [[nodiscard]] std::vector<TrialId> prospects() const override;
  void tell(const History& history, const TrialEvent& event) override;

 private:
  struct Level {
    /// The latest to have got this far.
    std::deque<TrialId> arrived;
    /// The best of those that are paused here.
    std::vector<TrialId> waiting;
  };

  /// The epochs from there to the next rung.
  [[nodiscard]] int step_after(int epochs) const;
  /// To the next rung, or as far as the budget goes.
  [[nodiscard]] Promote move_up(const History& history, TrialId trial) const;
  /// Best first.
  [[nodiscard]] std::vector<TrialId> ranked(const History& history, const Outlook& outlook,
                                            std::vector<TrialId> trials) const;
  /// The trial that has earned the step from this rung to the next.
  [[nodiscard]] std::optional<TrialId> climber(const History& history, const Outlook& outlook,
                                               std::size_t rung) const;
  /// The unfinished trial, on any rung, that is likeliest to win.
  [[nodiscard]] std::optional<TrialId> finisher(const History& history, const Outlook& outlook) const;
  [[nodiscard]] std::optional<TrialId> choose(const History& history, bool closing) const;

  Budget budget_;
  bool several_objectives_;
  std::int64_t scouts_;
  std::vector<int> rungs_;
  std::vector<Level> levels_;
};

}  // namespace vega::search
