#include "algorithms/schedules/ladder.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "algorithms/parts/pareto.hpp"
#include "algorithms/schedules/sizing.hpp"

namespace vega::search {
namespace {

constexpr int kGrowth = 2;
/// The first rung is one epoch, or this part of a long training.
constexpr int kFinestPart = 64;
constexpr std::size_t kLongLadder = 6;
/// The shares of a rung that move up. The first rung of a long ladder says little; that of a short one is a
/// good part of a training.
constexpr double kFirstShareOfLong = 0.5;
constexpr double kFirstShareOfShort = 0.3;
constexpr double kLaterShare = 0.4;
/// The shares of its pace that a curve is likely to keep, and could at best.
constexpr double kLikelyPace = 0.7;
constexpr double kBestPace = 1.4;
/// The end of a budget, in whole trainings and at most as a share of it.
constexpr double kClosingTrainings = 1.3;
constexpr double kMostClosingShare = 0.4;
/// A leader that nobody follows up the ladder moves on alone, while it has at most this part of all epochs.
constexpr std::int64_t kLeadersPart = 16;
constexpr std::size_t kMostArrived = 256;
constexpr std::size_t kKeptWaiting = 12;

double promise(const TrialRecord& record, const Outlook& outlook) {
  return outlook.project(record, record.epoch, kLikelyPace);
}

bool has_hope(const TrialRecord& record, const Outlook& outlook) {
  const TrialRecord& leader = *outlook.leader();
  // A flat curve may still gain what the leader gained later, as when the learning rate falls.
  return record.rewards.front() > leader.reward_at(record.epoch) ||
         outlook.project(record, record.epoch, kBestPace) >= leader.rewards.front();
}

}  // namespace

LadderSchedule::LadderSchedule(const Budget& settled, int min_epochs, std::size_t objectives,
                               std::int64_t scouts)
    : budget_(settled),
      several_objectives_(objectives > 1),
      scouts_(scouts),
      rungs_(
          rung_epochs(std::max(min_epochs, *settled.max_epochs / kFinestPart), *settled.max_epochs, kGrowth)),
      levels_(rungs_.size()) {}

SearchPlan LadderSchedule::plan() const {
  SearchPlan plan = budget_.plan();
  if (rungs_.size() > 1) plan.details = {fmt::format("rungs (epochs): {}", fmt::join(rungs_, ", "))};
  return plan;
}

int LadderSchedule::step_after(int epochs) const {
  return *std::ranges::upper_bound(rungs_, epochs) - epochs;
}

Promote LadderSchedule::move_up(const History& history, TrialId trial) const {
  const int had = history[trial].granted;
  return {trial,
          had + static_cast<int>(std::min<std::int64_t>(step_after(had), budget_.epochs_left(history)))};
}

std::vector<TrialId> LadderSchedule::ranked(const History& history, const Outlook& outlook,
                                            std::vector<TrialId> trials) const {
  if (several_objectives_) return rank_trials(history, std::move(trials)).trials;
  std::ranges::stable_sort(trials, std::greater{}, [&](TrialId trial) {
    return std::pair(&history[trial] == outlook.leader(), promise(history[trial], outlook));
  });
  return trials;
}

std::optional<TrialId> LadderSchedule::climber(const History& history, const Outlook& outlook,
                                               std::size_t rung) const {
  const auto& [arrived, waiting] = levels_[rung];
  const double first_share = rungs_.size() >= kLongLadder ? kFirstShareOfLong : kFirstShareOfShort;
  const double places = (rung == 0 ? first_share : kLaterShare) * static_cast<double>(arrived.size());
  const auto leads = [&](TrialId trial) { return &history[trial] == outlook.leader(); };
  const auto leader = std::ranges::find_if(waiting, leads);
  if (leader != waiting.end() && history.epochs_spent() >= kLeadersPart * rungs_[rung + 1]) return *leader;
  if (waiting.empty() || places < 1) return {};
  const auto gone_on = std::ranges::count_if(
      arrived, [&](TrialId trial) { return history[trial].granted >= rungs_[rung + 1]; });
  const bool has_room = static_cast<double>(gone_on + 1) <= places;
  if (several_objectives_)
    return has_room ? std::optional(ranked(history, outlook, waiting).front()) : std::nullopt;

  std::vector<TrialId> hopeful = waiting;
  if (rung > 0) std::erase_if(hopeful, [&](TrialId trial) { return !has_hope(history[trial], outlook); });
  if (hopeful.empty()) return {};
  const auto promised = [&](TrialId trial) {
    return outlook.project(history[trial], rungs_[rung], kLikelyPace);
  };
  const TrialId best = std::ranges::max(hopeful, {}, promised);
  const double own = promised(best);
  const auto standing = 1 + std::ranges::count_if(arrived, [&](TrialId trial) {
                          return trial != best && promised(trial) >= own;
                        });
  // A rung's best so far needs no free place.
  const bool earned = standing == 1 || gone_on == 0 || (has_room && static_cast<double>(standing) <= places);
  return earned ? std::optional(best) : std::nullopt;
}

std::vector<TrialId> LadderSchedule::prospects() const {
  std::vector<TrialId> trials;
  for (const Level& level : std::span(levels_).first(levels_.size() - 1))
    trials.insert(trials.end(), level.waiting.begin(), level.waiting.end());
  return trials;
}

std::optional<TrialId> LadderSchedule::finisher(const History& history, const Outlook& outlook) const {
  std::vector<TrialId> trials = prospects();
  if (several_objectives_) {
    trials.insert(trials.end(), levels_.back().waiting.begin(), levels_.back().waiting.end());
    Ranking ranking = rank_trials(history, std::move(trials));
    ranking.trials.resize(ranking.front);
    std::erase_if(ranking.trials, [&](TrialId trial) { return history[trial].granted >= rungs_.back(); });
    return ranking.trials.empty() ? std::nullopt : std::optional(ranking.trials.front());
  }
  // The leader keeps the epochs that it needs to finish.
  const std::int64_t left = budget_.epochs_left(history);
  const auto is_too_late = [&](const TrialRecord& record) {
    const TrialRecord& leader = *outlook.leader();
    const int kept = leader.state == TrialRecord::State::cancelled ? 0 : rungs_.back() - leader.granted;
    return rungs_.back() - record.granted > left || step_after(record.granted) + kept > left;
  };
  // One that merely ties with the leader must not hold up the end, as all would where all scores are equal.
  std::erase_if(trials, [&](TrialId trial) {
    const TrialRecord& record = history[trial];
    const bool only_ties = record.gains.size() == 1 && record.rewards == outlook.leader()->rewards;
    return &record != outlook.leader() && (only_ties || is_too_late(record) || !has_hope(record, outlook));
  });
  if (trials.empty()) return {};
  return std::ranges::max(trials, {}, [&](TrialId trial) { return promise(history[trial], outlook); });
}

std::optional<TrialId> LadderSchedule::choose(const History& history, bool closing) const {
  if (rungs_.size() == 1) return {};
  const Outlook outlook(history, rungs_.back());
  if (closing) {
    if (const std::optional<TrialId> trial = finisher(history, outlook)) return trial;
  }
  for (std::size_t rung = rungs_.size() - 1; rung-- > 0;) {
    if (const std::optional<TrialId> trial = climber(history, outlook, rung)) return trial;
  }
  return {};
}

Next LadderSchedule::next(const History& history, bool can_start) const {
  const std::int64_t left = budget_.epochs_left(history);
  if (left <= 0) return wait_or_finish(history);
  can_start = can_start && budget_.allows_start(history, rungs_.front());
  const double reserve = std::min(kClosingTrainings * rungs_.back(),
                                  kMostClosingShare * static_cast<double>(budget_.total_epochs.value_or(0)));
  if (const auto trial = choose(history, !can_start || static_cast<double>(left) <= reserve))
    return move_up(history, *trial);
  if (!can_start) return wait_or_finish(history);
  const bool skips = rungs_.size() >= kLongLadder && history.trials_spent() >= scouts_ && left >= rungs_[1];
  return Start{.epochs = rungs_[skips ? 1 : 0]};
}

// Time that is left over cannot be saved, and a new trial would not finish. So even one without hope goes on.
std::optional<Promote> LadderSchedule::urgent(const History& history, const TimeLeft& time) const {
  if (time.share > kMostClosingShare || budget_.epochs_left(history) <= 0) return {};
  const Outlook outlook(history, rungs_.back());
  std::vector<TrialId> trials = prospects();
  std::erase_if(trials, [&](TrialId trial) {
    const TrialRecord& record = history[trial];
    return &record != outlook.leader() && time.epochs_for(trial) < rungs_.back() - record.granted;
  });
  if (trials.empty()) return {};
  const TrialId best = ranked(history, outlook, std::move(trials)).front();
  if (time.epochs_for(best) > kClosingTrainings * rungs_.back()) return {};
  return move_up(history, best);
}

void LadderSchedule::tell(const History& history, const TrialEvent& event) {
  if (std::holds_alternative<Started>(event) || std::holds_alternative<Reported>(event)) return;
  const TrialId trial = trial_of(event);
  for (Level& level : levels_) std::erase(level.waiting, trial);
  const TrialRecord& record = history[trial];
  if (record.state != TrialRecord::State::paused) return;

  // The end of a budget may have left it between two rungs.
  const std::size_t rung =
      std::upper_bound(rungs_.begin() + 1, rungs_.end(), record.epoch) - rungs_.begin() - 1;
  auto& [arrived, waiting] = levels_[rung];
  if (record.epoch == rungs_[rung]) arrived.push_back(trial);
  if (arrived.size() > kMostArrived) arrived.pop_front();
  waiting.push_back(trial);
  if (waiting.size() < 2 * kKeptWaiting) return;
  waiting = ranked(history, Outlook(history, rungs_.back()), std::move(waiting));
  waiting.resize(kKeptWaiting);
}

}  // namespace vega::search
