// Sharing a budget of multiply-accumulates among the groups of channels by the harm that narrowing each does.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>

#include "graph/width_costs.hpp"

namespace vega {
namespace {

using Widths = std::vector<std::int64_t>;

/// Round widths are given up only for finer ones that do this many times less harm.
constexpr double kWorthOfRoundWidths = 3;
constexpr std::int64_t kMostWidths = 32;
constexpr int kMostSweeps = 4;

std::int64_t units_in_step(const ChannelGroup& group, std::int64_t channels) {
  return channels / std::gcd(channels, group.members.front().channels_per_unit);
}

class Sharer {
 public:
  Sharer(const Graph& graph, const ChannelMap& map, const Harms& harms, std::int64_t budget,
         std::int64_t round_to)
      : costs_(graph, map), harms_(harms), budget_(budget) {
    for (const ChannelGroup& group : map.groups) {
      Widths& choices = choices_.emplace_back(round_widths(group, round_to));
      if (std::isfinite(harms.at(choices_.size() - 1).at(0))) choices.insert(choices.begin(), 0);
    }
  }

  /// False if the budget is out of reach.
  bool solve() {
    if (!narrow(std::nullopt)) return false;
    widen(std::nullopt);
    for (int sweep = 0; sweep < kMostSweeps && trade(); ++sweep) {
    }
    return true;
  }

  [[nodiscard]] const Widths& widths() const { return costs_.widths(); }

  [[nodiscard]] double harm() const {
    double sum = 0;
    for (std::size_t group = 0; group < choices_.size(); ++group) sum += harms_[group][widths()[group]];
    return sum;
  }

 private:
  using Spared = std::optional<std::size_t>;

  /// Changes the one width whose `price` is lowest, given what it adds to the harm and the cost after it. A
  /// change that is not allowed has an infinite price. False if none is.
  bool step(Spared spared, bool upward, const std::function<double(double, std::int64_t)>& price) {
    double lowest = HUGE_VAL;
    std::pair<std::size_t, std::int64_t> best;
    for (std::size_t group = 0; group < choices_.size(); ++group) {
      const std::int64_t now = widths()[group];
      for (const std::int64_t width : choices_[group]) {
        if (group == spared || width == now || (width > now) != upward) continue;
        costs_.set(group, width);
        const double asked = price(harms_[group][width] - harms_[group][now], costs_.total());
        if (asked < lowest) std::tie(lowest, best) = std::pair(asked, std::pair(group, width));
      }
      costs_.set(group, now);
    }
    if (lowest < HUGE_VAL) costs_.set(best.first, best.second);
    return lowest < HUGE_VAL;
  }

  /// Does the least harm for what it saves, until the budget is met.
  bool narrow(Spared spared) {
    while (costs_.total() > budget_) {
      const auto price = [this, before = costs_.total()](double harm, std::int64_t after) {
        return after < before ? harm / static_cast<double>(before - std::max(after, budget_)) : HUGE_VAL;
      };
      if (!step(spared, false, price)) return false;
    }
    return true;
  }

  /// Undoes the most harm for what it spends, while the budget lasts.
  void widen(Spared spared) {
    for (bool changed = true; changed;) {
      changed = step(spared, true, [this, before = costs_.total()](double harm, std::int64_t after) {
        return after <= budget_ && harm <= 0 ? harm / static_cast<double>(1 + after - before) : HUGE_VAL;
      });
    }
  }

  /// Moves each group a step up, a step down or to its narrowest, and lets the others make up for it. True if
  /// any of that has lowered the harm.
  bool trade() {
    bool traded = false;
    for (std::size_t group = 0; group < choices_.size(); ++group) {
      const Widths& choices = choices_[group];
      for (const std::int64_t move : {std::int64_t{1}, std::int64_t{-1}, -std::ssize(choices)}) {
        const Widths before = widths();
        const double harm_before = harm();
        const std::int64_t place = std::ranges::find(choices, before[group]) - choices.begin();
        costs_.set(group, choices[std::clamp<std::int64_t>(place + move, 0, std::ssize(choices) - 1)]);
        const bool fits = narrow(group);
        if (fits) widen(group);
        if (fits && harm() < harm_before) {
          traded = true;
        } else {
          for (std::size_t other = 0; other < before.size(); ++other) costs_.set(other, before[other]);
        }
      }
    }
    return traded;
  }

  WidthCosts costs_;
  const Harms& harms_;
  std::int64_t budget_;
  std::vector<Widths> choices_;
};

/// Adds `price` for each multiply-accumulate that padding a width to a multiple of `lanes` would bring back.
Harms with_padding(const Graph& graph, const ChannelMap& map, Harms harms, std::int64_t lanes, double price) {
  WidthCosts costs(graph, map);
  for (std::size_t group = 0; group < harms.size(); ++group) {
    const std::int64_t units = costs.widths()[group];
    const std::int64_t step = units_in_step(map.groups[group], lanes);
    for (std::int64_t width = 1; width <= units; ++width) {
      costs.set(group, std::min(units, (width + step - 1) / step * step));
      const std::int64_t with = costs.total();
      costs.set(group, width);
      harms[group][width] += price * static_cast<double>(with - costs.total());
    }
  }
  return harms;
}

}  // namespace

Widths round_widths(const ChannelGroup& group, std::int64_t round_to) {
  const std::int64_t units = std::ssize(group.units);
  std::int64_t step = units_in_step(group, round_to);
  Widths widths;
  for (std::int64_t width = step; width < units; width += step) {
    widths.push_back(width);
    // Steps grow with the width, until they are fine enough for the whole layer.
    if (width >= 4 * step && step * kMostWidths < units) step *= 2;
  }
  widths.push_back(units);
  return widths;
}

Widths share_budget(const Graph& graph, const ChannelMap& map, const Harms& harms,
                    const PruneOptions& options) {
  const std::int64_t budget = budget_of(graph, options);
  std::vector<std::pair<double, Widths>> plans;
  for (std::int64_t step = options.round_to; step >= 1; step /= 2) {
    Sharer sharer(graph, map, harms, budget, step);
    if (sharer.solve()) plans.emplace_back(sharer.harm(), sharer.widths());
  }
  // The plain planner says how far out of reach the budget is.
  if (plans.empty()) return plan_widths(graph, map, options);
  const double most = kWorthOfRoundWidths * std::ranges::min(plans).first;
  const auto& [harm, widths] = plans.front();
  const std::int64_t saved = graph.multiply_accumulates() - budget;
  if (harm > most || saved == 0 || options.round_to == 1)
    return std::ranges::find_if(plans, [&](const auto& plan) { return !(plan.first > most); })->second;

  // Wide vectors hold two steps. Operations on the padding take time too, so they count as harm at the price
  // that was paid for saving others. In a deep cut that would remove so many blocks that their harms no
  // longer just add up, so the price fades between a half and a quarter.
  const double weight = std::clamp((4 * options.keep_flops) - 1, 0.0, 1.0);
  const Harms padded = with_padding(graph, map, harms, 2 * std::int64_t{options.round_to},
                                    weight * harm / static_cast<double>(saved));
  Sharer sharer(graph, map, padded, budget, options.round_to);
  return sharer.solve() ? sharer.widths() : widths;
}

}  // namespace vega
