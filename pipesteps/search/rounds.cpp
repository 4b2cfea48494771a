#include "pipesteps/search/rounds.hpp"

#include <algorithm>
#include <cmath>

namespace vega::steps {
namespace {

/// In seconds. A cancellation costs a new worker, whose own start must not make its first trial overdue.
constexpr double kLeastPatience = 0.5;

double percentile(std::vector<double> values, double fraction) {
  const auto at = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace

void StragglerParams::describe(Schema& s) {
  s.field("quorum", quorum,
          "Once this share of a rung or generation has reported, overdue trials are cancelled. Results then "
          "depend on timing.")
      .above(0)
      .at_most(1);
  s.field("patience", patience,
          "A trial is overdue after this many times the median time of those that have reported.")
      .at_least(1);
}

std::optional<std::string> Rounds::follow(const StepState& step, const TrialChange& change) {
  const TrialRecord& trial = step.trials.at(change.trial);
  if (!change.round.empty()) {
    rounds_[change.round].size = change.round_size;
    turns_[trial.id] = {.round = change.round};
  }
  const auto found = turns_.find(trial.id);
  if (found == turns_.end() || !change.round.empty()) return std::nullopt;
  Turn& turn = found->second;
  if (change.kind == TrialChange::Kind::epoch) {
    const EpochRecord& epoch = trial.epochs[change.number];
    turn.seconds += epoch.seconds;
    if (const auto rewards = step.rewards(trial, epoch); !rewards.empty()) turn.reward = rewards.front();
    return std::nullopt;
  }

  const std::string name = turn.round;
  Round& round = rounds_[name];
  if (change.kind == TrialChange::Kind::paused) {
    round.rewards.push_back(turn.reward);
    round.seconds.push_back(turn.seconds);
  } else if (trial.status != TrialStatus::rejected) {
    ++(trial.status == TrialStatus::failed ? round.failed : round.cancelled);
  }
  turns_.erase(found);
  // A round's size may shrink as it goes, as when a trial that was to be copied has failed.
  const auto is_in_it = [&](const auto& entry) { return entry.second.round == name; };
  if (std::ssize(round.rewards) + round.failed + round.cancelled < round.size ||
      std::ranges::any_of(turns_, is_in_it))
    return std::nullopt;

  return describe(name, rounds_.extract(name).mapped());
}

std::vector<std::string> Rounds::unfilled() const {
  std::vector<std::string> lines;
  lines.reserve(rounds_.size());
  for (const auto& [name, round] : rounds_) lines.push_back(describe(name, round));
  return lines;
}

std::string Rounds::describe(const std::string& name, const Round& round) {
  std::string line = fmt::format("{}: {} finished, {} failed, {} cancelled", name, round.rewards.size(),
                                 round.failed, round.cancelled);
  if (!round.rewards.empty()) {
    line += fmt::format("; rewards p10 {:#.4g}, p50 {:#.4g}, p90 {:#.4g}, best {:#.4g}",
                        percentile(round.rewards, 0.1), percentile(round.rewards, 0.5),
                        percentile(round.rewards, 0.9), percentile(round.rewards, 1));
  }
  return line;
}

std::vector<TrialId> Rounds::overdue(const Turns& turns) const {
  std::vector<TrialId> trials;
  if (!params_.quorum) return trials;
  for (const auto& [trial, turn] : turns_) {
    const Round& round = rounds_.at(turn.round);
    const auto reported = static_cast<double>(std::ssize(round.rewards) + round.failed);
    if (round.seconds.empty() || reported < *params_.quorum * round.size) continue;
    const double allowed = std::max(kLeastPatience, params_.patience * percentile(round.seconds, 0.5));
    if (turns.seconds_on_worker(trial) > allowed) trials.push_back(trial);
  }
  return trials;
}

}  // namespace vega::steps
