#include "algorithms/parts/history.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace vega::search {

using State = TrialRecord::State;

double TrialRecord::reward_at(int by_epoch) const {
  const auto later = std::ranges::upper_bound(gains, by_epoch, {}, &std::pair<int, double>::first);
  return (later == gains.begin() ? later : later - 1)->second;
}

std::uint64_t fingerprint(const Point& point) {
  Rng hash(0);
  for (const double slot : point) hash = hash.derive(std::bit_cast<std::uint64_t>(slot));
  return hash.next();
}

TrialId trial_of(const TrialEvent& event) {
  return std::visit([](const auto& told) { return told.trial; }, event);
}

void History::record(const TrialEvent& event) {
  std::visit([this](const auto& told) { apply(told); }, event);
}

void History::apply(const Started& started) {
  if (started.trial != size()) throw std::logic_error("trials must be numbered in order, from 0");
  const Start& start = started.start;
  const int inherited = start.parent ? records_.at(*start.parent).granted : 0;
  records_.push_back({.point = space_.encode(start.sample), .granted = start.epochs, .epoch = inherited});
  is_observed_.push_back(false);
  tried_.insert(fingerprint(records_.back().point));
  running_.push_back(started.trial);
  epochs_spent_ += start.epochs - inherited;
}

void History::apply(const Promote& promote) {
  TrialRecord& record = records_.at(promote.trial);
  epochs_spent_ += promote.epochs - record.granted;
  record.granted = promote.epochs;
  record.state = State::running;
  running_.push_back(promote.trial);
}

void History::apply(const Reported& reported) {
  TrialRecord& record = records_.at(reported.trial);
  record.epoch = reported.epoch;
  record.latest = reported.rewards;
  if (record.rewards.empty()) record.rewards = reported.rewards;
  for (std::size_t i = 0; i < record.rewards.size(); ++i) {
    record.rewards[i] = std::max(record.rewards[i], reported.rewards.at(i));
  }
  if (record.gains.empty() || record.rewards.front() > record.gains.back().second) {
    record.gains.emplace_back(reported.epoch, record.rewards.front());
  }
  challenge_leader(reported.trial);
}

void History::challenge_leader(TrialId trial) {
  const TrialRecord& record = records_[trial];
  if (record.scored() && (!leader_ || record.rewards.front() > leader()->rewards.front())) leader_ = trial;
}

void History::apply(const Paused& paused) {
  TrialRecord& record = records_.at(paused.trial);
  record.epoch = record.granted;
  end_turn(paused.trial, record.rewards.empty() ? State::failed : State::paused);
}

void History::apply(const Dropped& dropped) {
  const TrialRecord& record = records_.at(dropped.trial);
  const bool rejected = dropped.cause == Dropped::Cause::rejected;
  epochs_spent_ -= std::max(0, record.granted - record.epoch - (rejected ? 0 : 1));
  const State stopped = dropped.cause == Dropped::Cause::failed ? State::failed : State::cancelled;
  end_turn(dropped.trial, rejected ? State::rejected : stopped);
}

void History::end_turn(TrialId trial, State state) {
  records_[trial].state = state;
  std::erase(running_, trial);
  if (state == State::failed && leader_ == trial) {
    leader_.reset();
    for (TrialId other = 0; other < size(); ++other) challenge_leader(other);
  }
  if (is_observed_[trial]) return;
  is_observed_[trial] = true;
  (state == State::rejected ? rejected_ : observed_).push_back(trial);
}

std::optional<Point> History::draw_new(Rng& rng) const {
  constexpr int kDraws = 500;
  for (int attempt = 0; attempt < kDraws; ++attempt) {
    Point point = space_.draw(rng);
    if (is_new(point)) return point;
  }
  // Little is left, if anything, and the walk finds it within as many steps as there were trials.
  std::optional<Point> found;
  space_.walk([&](const Point& point) {
    if (is_new(point)) found = point;
    return !found;
  });
  return found;
}

}  // namespace vega::search
