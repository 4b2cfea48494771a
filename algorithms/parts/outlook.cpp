#include "algorithms/parts/outlook.hpp"

#include <algorithm>
#include <ranges>

#include "algorithms/models/statistics.hpp"

namespace vega::search {
namespace {

/// How far the ceiling lies above the best result, in units of that one's lead over a usual first result.
constexpr double kHeadroom = 0.5;
/// No curve goes on faster, such as one that is recovering from a blow-up.
constexpr double kSteepestPower = 2.0;
constexpr int kMostFirsts = 128;

}  // namespace

Outlook::Outlook(const History& history, int max_epochs)
    : max_epochs_(max_epochs), leader_(history.leader()) {
  if (leader_ == nullptr) return;
  std::vector<double> firsts = {leader_->gains.front().second};
  for (const TrialId trial : history.observed() | std::views::take(kMostFirsts)) {
    if (history[trial].scored()) firsts.push_back(history[trial].gains.front().second);
  }
  const double best = leader_->rewards.front();
  ceiling_ = best + (kHeadroom * (best - quantile(std::move(firsts), 0.5)));
}

double Outlook::project(const TrialRecord& record, int epoch, double pace) const {
  const int halfway = std::max(1, epoch / 2);
  const double now = record.reward_at(epoch);
  const double before = record.reward_at(halfway);
  const double gap = ceiling_ - now;
  if (now <= before || gap <= 0 || !std::isfinite(gap)) return now;
  const double power = std::log1p((now - before) / gap) / std::log(static_cast<double>(epoch) / halfway);
  const double stretch = std::log(static_cast<double>(max_epochs_) / epoch);
  return now - (gap * std::expm1(-pace * std::min(power, kSteepestPower) * stretch));
}

}  // namespace vega::search
