#pragma once

#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include "vega/search_algorithm.hpp"

namespace vega::search {

using Rewards = std::vector<double>;

struct TrialRecord {
  enum class State : std::uint8_t { running, paused, failed, cancelled, rejected };

  /// Whether it has a score that can be believed.
  [[nodiscard]] bool scored() const { return !rewards.empty() && state != State::failed; }
  /// The best first reward up to that epoch or, if it had not reported by then, its first.
  [[nodiscard]] double reward_at(int by_epoch) const;

  Point point;
  State state = State::running;
  /// The epochs that it has been given, and has had.
  int granted = 0;
  int epoch = 0;
  /// The best so far for each objective.
  Rewards rewards;
  /// As last reported.
  Rewards latest;
  /// The epochs at which the first reward improved, with the new best.
  std::vector<std::pair<int, double>> gains;
};

/// Equal for equal points.
std::uint64_t fingerprint(const Point& point);
TrialId trial_of(const TrialEvent& event);

/// What has been told, in the form that schedules and samplers read.
class History {
 public:
  explicit History(const ParameterSpace& space) : space_(space) {}

  void record(const TrialEvent& event);

  [[nodiscard]] const ParameterSpace& space() const { return space_; }
  const TrialRecord& operator[](TrialId trial) const { return records_.at(trial); }
  /// Of all trials, rejected ones too.
  [[nodiscard]] TrialId size() const { return std::ssize(records_); }
  /// The trials that have ended a turn or been dropped, but not rejected, in the order in which they first
  /// did.
  [[nodiscard]] const std::vector<TrialId>& observed() const { return observed_; }
  [[nodiscard]] const std::vector<TrialId>& rejected() const { return rejected_; }
  [[nodiscard]] const std::vector<TrialId>& running() const { return running_; }
  /// The scored trial with the best first reward, if there is one.
  [[nodiscard]] const TrialRecord* leader() const { return leader_ ? &records_[*leader_] : nullptr; }

  /// What counts against a budget. A dropped trial pays for the epoch that it did not finish.
  [[nodiscard]] std::int64_t trials_spent() const { return size() - std::ssize(rejected_); }
  [[nodiscard]] std::int64_t epochs_spent() const { return epochs_spent_; }

  [[nodiscard]] bool is_new(const Point& point) const { return !tried_.contains(fingerprint(point)); }
  /// A random point that has not been tried, unless the space is used up.
  [[nodiscard]] std::optional<Point> draw_new(Rng& rng) const;

 private:
  void apply(const Started& started);
  void apply(const Promote& promote);
  void apply(const Reported& reported);
  void apply(const Paused& paused);
  void apply(const Dropped& dropped);
  void challenge_leader(TrialId trial);
  void end_turn(TrialId trial, TrialRecord::State state);

  const ParameterSpace& space_;
  std::vector<TrialRecord> records_;
  std::vector<bool> is_observed_;
  std::vector<TrialId> observed_;
  std::vector<TrialId> rejected_;
  std::vector<TrialId> running_;
  std::unordered_set<std::uint64_t> tried_;
  std::optional<TrialId> leader_;
  std::int64_t epochs_spent_ = 0;
};

}  // namespace vega::search
