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
/// The shares of a rung that move up: of the first, where no slope is known yet, and of the others.
constexpr double kFirstShare = 0.5;
constexpr double kLaterShare = 0.45;
/// The shares of its pace that a curve is likely to keep, and could at best.
constexpr double kLikelyPace = 0.5;
constexpr double kBestPace = 1.2;
/// The end of a budget, in whole trainings and at most as a share of it.
constexpr double kClosingTrainings = 1.0;
constexpr double kMostClosingShare = 0.5;

bool is_paused(const TrialRecord& record) { return record.state == TrialRecord::State::paused; }

}  // namespace

LadderSchedule::LadderSchedule(const Budget& settled, std::size_t objectives)
    : budget_(settled),
      several_objectives_(objectives > 1),
      rungs_(rung_epochs(std::max(1, *settled.max_epochs / kFinestPart), *settled.max_epochs, kGrowth)) {}

SearchPlan LadderSchedule::plan() const {
  SearchPlan plan = budget_.plan();
  if (rungs_.size() > 1) plan.details = {fmt::format("rungs (epochs): {}", fmt::join(rungs_, ", "))};
  return plan;
}

bool LadderSchedule::has_hope(const TrialRecord& record, const Outlook& outlook) const {
  const TrialRecord& leader = *outlook.leader();
  // A flat curve may still gain what the leader gained later, as when the learning rate falls.
  return record.rewards.front() > leader.reward_at(record.epoch) || record.epoch == 1 ||
         outlook.project(record, record.epoch, kBestPace) >= leader.rewards.front();
}

std::optional<TrialId> LadderSchedule::climber(const History& history, const Outlook& outlook,
                                               std::size_t rung) const {
  std::vector<TrialId> arrived;
  std::vector<TrialId> waiting;
  double gone_on = 0;
  for (const TrialId trial : history.observed()) {
    const TrialRecord& record = history[trial];
    if (record.epoch < rungs_[rung] || !record.scored()) continue;
    arrived.push_back(trial);
    gone_on += record.granted >= rungs_[rung + 1] ? 1 : 0;
    if (record.granted < rungs_[rung + 1] && is_paused(record)) waiting.push_back(trial);
  }
  const double places = (rung == 0 ? kFirstShare : kLaterShare) * static_cast<double>(arrived.size());
  if (waiting.empty() || places < 1) return {};
  if (several_objectives_) {
    if (gone_on + 1 > places) return {};
    return rank_trials(history, waiting).trials.front();
  }

  const auto promise = [&](TrialId trial) {
    return outlook.project(history[trial], rungs_[rung], kLikelyPace);
  };
  std::erase_if(waiting, [&](TrialId trial) { return !has_hope(history[trial], outlook); });
  if (waiting.empty()) return {};
  const TrialId best = std::ranges::max(waiting, {}, promise);
  const double own = promise(best);
  const auto standing = std::ranges::count_if(arrived, [&](TrialId trial) { return promise(trial) >= own; });
  // A rung's best so far needs no free place.
  if (standing > 1 && gone_on + 1 > places) return {};
  return gone_on == 0 || static_cast<double>(standing) <= places ? std::optional(best) : std::nullopt;
}

std::optional<TrialId> LadderSchedule::finisher(const History& history, const Outlook& outlook) const {
  const auto can_go_on = [&](TrialId trial) {
    return is_paused(history[trial]) && history[trial].granted < rungs_.back();
  };
  if (several_objectives_) {
    const Ranking ranking = rank_trials(history, history.observed());
    const auto front = std::span(ranking.trials).first(ranking.front);
    const auto found = std::ranges::find_if(front, can_go_on);
    return found == front.end() ? std::nullopt : std::optional(*found);
  }
  std::vector<TrialId> hopeful = history.observed();
  std::erase_if(hopeful, [&](TrialId trial) {
    const TrialRecord& record = history[trial];
    if (!can_go_on(trial)) return true;
    const bool only_ties = record.epoch == 1 && record.rewards.front() <= outlook.leader()->reward_at(1);
    return &record != outlook.leader() && (only_ties || !has_hope(record, outlook));
  });
  if (hopeful.empty()) return {};
  return std::ranges::max(hopeful, {}, [&](TrialId trial) {
    return outlook.project(history[trial], history[trial].epoch, kLikelyPace);
  });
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
  if (const auto trial = choose(history, !can_start || static_cast<double>(left) <= reserve)) {
    const int had = history[*trial].granted;
    const auto step = std::min<std::int64_t>(*std::ranges::upper_bound(rungs_, had) - had, left);
    return Promote{*trial, had + static_cast<int>(step)};
  }
  return can_start ? Start{.epochs = rungs_.front()} : wait_or_finish(history);
}

}  // namespace vega::search
