#include "algorithms/schedules/brackets.hpp"

#include <algorithm>

namespace vega::search {

using State = TrialRecord::State;

BracketSchedule::BracketSchedule(BracketLayout layout, Halving halving)
    : layout_(std::move(layout)),
      halving_(halving),
      plan_(layout_.plan()),
      budget_{plan_.trials, plan_.total_epochs, plan_.max_epochs} {
  if (halving != Halving::asynchronous) plan_.lookahead = kFullLookahead;
}

Round BracketSchedule::round(std::int64_t index, std::size_t level, std::int64_t size) const {
  if (halving_ == Halving::asynchronous) return {};
  const std::string bracket = layout_.size() > 1 ? fmt::format("bracket {}, ", index + 1) : "";
  return {fmt::format("{}rung {}", bracket, level + 1), static_cast<int>(size)};
}

std::int64_t BracketSchedule::places(const Bracket& bracket, std::size_t level) const {
  const std::int64_t reported = bracket.levels[level].entered - bracket.levels[level].running;
  return std::min(reported / layout_.eta(), bracket.shape.sizes[level + 1]);
}

std::optional<std::size_t> BracketSchedule::promoting(const Bracket& bracket, bool filling) const {
  std::optional<std::size_t> highest;
  bool complete = !filling;
  for (std::size_t r = 0; r + 1 < bracket.levels.size(); ++r) {
    const Level& level = bracket.levels[r];
    const Level& above = bracket.levels[r + 1];
    complete = complete && level.running == 0;
    if (!complete && halving_ != Halving::asynchronous) break;
    // However short a rung is, and however many fail above it, one trial goes on.
    const bool deserted = complete && above.running == 0 && above.rung.results() == 0;
    if (level.rung.has_waiting() && (above.entered < places(bracket, r) || deserted)) {
      highest = r;
      complete = false;
    }
  }
  return highest;
}

TrialId BracketSchedule::choose(const History& history, const Bracket& bracket, std::size_t level) const {
  const TrialId best = bracket.levels[level].rung.best_waiting();
  if (halving_ != Halving::sub_sampling || bracket.levels[level + 1].entered == 0) return best;
  const auto has_left = [&](TrialId trial) { return places_.at(trial).level > level; };
  const auto standing = [&](TrialId trial) {
    return has_left(trial) ? history[trial].reward_at(bracket.shape.epochs[level]) : -HUGE_VAL;
  };
  const TrialRecord& leader = history[*std::ranges::max_element(bracket.members, {}, standing)];
  const auto gap = [&](TrialId trial) {
    const TrialRecord& record = history[trial];
    return leader.reward_at(record.epoch) - record.rewards.front();
  };
  TrialId closest = best;
  for (const TrialId trial : bracket.members) {
    if (history[trial].state == State::paused && !has_left(trial) && gap(trial) < gap(closest))
      closest = trial;
  }
  return closest;
}

Next BracketSchedule::next(const History& history, bool can_start) const {
  const auto may_start = [&](const BracketShape& shape) {
    return can_start && budget_.allows_start(history, shape.epochs.front());
  };
  const std::int64_t left = budget_.epochs_left(history);
  for (std::int64_t index = first_open_; index < std::ssize(brackets_) && left > 0; ++index) {
    const Bracket& bracket = brackets_[index];
    const bool filling = bracket.has_room() && may_start(bracket.shape);
    if (const std::optional<std::size_t> level = promoting(bracket, filling)) {
      const TrialId trial = choose(history, bracket, *level);
      const auto epochs =
          std::min<std::int64_t>(bracket.shape.epochs[*level + 1], history[trial].granted + left);
      const std::int64_t size = std::max<std::int64_t>(1, places(bracket, *level));
      return Promote{trial, static_cast<int>(epochs), round(index, *level + 1, size)};
    }
    if (filling)
      return Start{.epochs = bracket.shape.epochs.front(),
                   .round = round(index, 0, bracket.shape.sizes.front())};
  }
  if (std::ssize(brackets_) < layout_.size()) {
    const BracketShape shape = layout_.shape(std::ssize(brackets_));
    if (may_start(shape))
      return Start{.epochs = shape.epochs.front(),
                   .round = round(std::ssize(brackets_), 0, shape.sizes.front())};
  }
  return wait_or_finish(history);
}

std::vector<TrialId> BracketSchedule::prospects() const {
  constexpr std::int64_t kSpares = 8;
  std::vector<TrialId> trials;
  for (std::int64_t index = first_open_; index < std::ssize(brackets_); ++index) {
    const Bracket& bracket = brackets_[index];
    for (std::size_t r = 0; r + 1 < bracket.levels.size(); ++r) {
      const Level& above = bracket.levels[r + 1];
      // Until one has got through, others may be needed in place of those that fail.
      const std::int64_t spares = above.rung.results() > 0 ? 0 : kSpares;
      const std::int64_t open =
          std::max<std::int64_t>(0, bracket.shape.sizes[r + 1] - above.entered) + spares;
      const std::int64_t count = halving_ == Halving::sub_sampling ? kMostTrials : open;
      std::ranges::copy(bracket.levels[r].rung.foremost(count), std::back_inserter(trials));
    }
  }
  return trials;
}

void BracketSchedule::seat(TrialId trial, int epochs) {
  // A journal that was written under a smaller budget may have trials that suit a later bracket, or none.
  const std::int64_t end = std::min(layout_.size(), std::ssize(brackets_) + layout_.period() + 1);
  for (std::int64_t index = first_open_; index < end; ++index) {
    if (index == std::ssize(brackets_)) {
      const BracketShape shape = layout_.shape(index);
      brackets_.push_back({shape, std::vector<Level>(shape.epochs.size())});
    }
    Bracket& bracket = brackets_[index];
    if (!bracket.has_room() || bracket.shape.epochs.front() != epochs) continue;
    bracket.members.push_back(trial);
    ++bracket.levels.front().entered;
    ++bracket.levels.front().running;
    places_[trial] = {&bracket, 0};
    return;
  }
}

bool BracketSchedule::is_over(const Bracket& bracket) const {
  return !bracket.has_room() && !promoting(bracket, false) &&
         std::ranges::all_of(bracket.levels, [](const Level& level) { return level.running == 0; });
}

void BracketSchedule::tell(const History& history, const TrialEvent& event) {
  if (const auto* started = std::get_if<Started>(&event)) seat(started->trial, started->start.epochs);
  if (std::holds_alternative<Started>(event) || std::holds_alternative<Reported>(event)) return;
  const TrialId trial = trial_of(event);
  const auto found = places_.find(trial);
  if (found == places_.end()) return;
  auto& [bracket, height] = found->second;
  Level& level = bracket->levels[height];
  const TrialRecord& record = history[trial];
  const bool was_waiting = level.rung.remove(trial);

  if (record.state == State::running) {
    const std::vector<int>& epochs = bracket->shape.epochs;
    height = std::lower_bound(epochs.begin(), epochs.end() - 1, record.granted) - epochs.begin();
    ++bracket->levels[height].entered;
    ++bracket->levels[height].running;
    return;
  }
  if (!was_waiting) --level.running;
  if (record.state == State::paused) level.rung.add(trial, record.rewards);
  if (record.state == State::rejected) --level.entered;
  while (first_open_ < std::ssize(brackets_) && is_over(brackets_[first_open_])) ++first_open_;
}

}  // namespace vega::search
