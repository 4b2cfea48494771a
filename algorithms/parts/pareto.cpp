#include "algorithms/parts/pareto.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace vega::search {
namespace {

using Front = std::vector<std::size_t>;

std::vector<Front> sort_into_fronts(const std::vector<const Rewards*>& rewards) {
  // In descending lexical order, nothing dominates what comes before it.
  Front order(rewards.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return *rewards[a] > *rewards[b]; });
  std::vector<Front> fronts;
  for (const std::size_t entry : order) {
    const auto beats_it = [&](std::size_t other) { return dominates(*rewards[other], *rewards[entry]); };
    const auto home = std::ranges::partition_point(
        fronts, [&](const Front& front) { return std::any_of(front.rbegin(), front.rend(), beats_it); });
    (home == fronts.end() ? fronts.emplace_back() : *home).push_back(entry);
  }
  return fronts;
}

void sort_by_room(Front& front, const std::vector<const Rewards*>& rewards, std::vector<double>& room) {
  if (front.size() < 3) return;
  for (std::size_t objective = 0; objective < rewards.front()->size(); ++objective) {
    const auto reward = [&](std::size_t entry) { return (*rewards[entry])[objective]; };
    Front line = front;
    std::ranges::stable_sort(line, {}, reward);
    const double span = reward(line.back()) - reward(line.front());
    if (span <= 0 || !std::isfinite(span)) continue;
    room[line.front()] = room[line.back()] = std::numeric_limits<double>::infinity();
    for (std::size_t i = 1; i + 1 < line.size(); ++i)
      room[line[i]] += (reward(line[i + 1]) - reward(line[i - 1])) / span;
  }
  std::ranges::stable_sort(front, std::greater{}, [&](std::size_t entry) { return room[entry]; });
}

}  // namespace

bool dominates(const Rewards& a, const Rewards& b) {
  return std::ranges::equal(a, b, std::greater_equal{}) && a != b;
}

Ranking rank_trials(const History& history, std::vector<TrialId> trials, Rewards TrialRecord::* by) {
  std::erase_if(trials, [&](TrialId trial) { return !history[trial].scored(); });
  std::vector<const Rewards*> rewards(trials.size());
  std::ranges::transform(trials, rewards.begin(), [&](TrialId trial) { return &(history[trial].*by); });
  std::vector<double> room(trials.size());
  Ranking ranking;
  for (Front& front : sort_into_fronts(rewards)) {
    sort_by_room(front, rewards, room);
    if (ranking.trials.empty()) ranking.front = front.size();
    for (const std::size_t entry : front) ranking.trials.push_back(trials[entry]);
  }
  return ranking;
}

void Population::admit(const History& history, TrialId trial) {
  if (!history[trial].scored() || std::ranges::find(members_, trial) != members_.end()) return;
  members_.push_back(trial);
  if (members_.size() >= 2 * size_) members_ = ranked(history).trials;
}

Ranking Population::ranked(const History& history) const {
  Ranking ranking = rank_trials(history, members_);
  ranking.trials.resize(std::min(ranking.trials.size(), size_));
  ranking.front = std::min(ranking.front, size_);
  return ranking;
}

}  // namespace vega::search
