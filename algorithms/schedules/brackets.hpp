#pragma once

#include <deque>
#include <unordered_map>

#include "algorithms/parts/composed.hpp"
#include "algorithms/parts/rung.hpp"
#include "algorithms/schedules/sizing.hpp"

namespace vega::search {

enum class Halving : std::uint8_t {
  /// A rung promotes its best once all of it has reported.
  synchronous,
  /// A rung promotes its best so far, whenever `eta` more have reported.
  asynchronous,
  /// Synchronous, but the places go to the leader and to those who were closest to it when they paused, on
  /// whichever rung that was.
  sub_sampling,
};

/// Successive halving in each bracket of a layout. While one waits for its trials, the next begins.
class BracketSchedule final : public Schedule {
 public:
  BracketSchedule(BracketLayout layout, Halving halving);

  [[nodiscard]] SearchPlan plan() const override { return plan_; }
  [[nodiscard]] Next next(const History& history, bool can_start) const override;
  [[nodiscard]] std::vector<TrialId> prospects() const override;
  void tell(const History& history, const TrialEvent& event) override;

 private:
  struct Level {
    Rung rung;
    std::int64_t entered = 0;
    std::int64_t running = 0;
  };
  struct Bracket {
    BracketShape shape;
    std::vector<Level> levels;
    std::vector<TrialId> members;
    [[nodiscard]] bool has_room() const { return levels.front().entered < shape.sizes.front(); }
  };
  struct Place {
    Bracket* bracket;
    std::size_t level;
  };

  /// How many may move up from a level, by the results so far.
  [[nodiscard]] std::int64_t places(const Bracket& bracket, std::size_t level) const;
  /// The level that has a trial to promote now.
  [[nodiscard]] std::optional<std::size_t> promoting(const Bracket& bracket, bool filling) const;
  [[nodiscard]] TrialId choose(const History& history, const Bracket& bracket, std::size_t level) const;
  [[nodiscard]] Round round(std::int64_t index, std::size_t level, std::int64_t size) const;
  void seat(TrialId trial, int epochs);
  [[nodiscard]] bool is_over(const Bracket& bracket) const;

  BracketLayout layout_;
  Halving halving_;
  SearchPlan plan_;
  Budget budget_;
  std::deque<Bracket> brackets_;
  std::int64_t first_open_ = 0;
  std::unordered_map<TrialId, Place> places_;
};

}  // namespace vega::search
