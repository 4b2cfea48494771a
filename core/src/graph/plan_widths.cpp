// Sharing a budget of multiply-accumulates among the groups of channels.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "graph/width_costs.hpp"
#include "vega/pruning.hpp"

namespace vega {
namespace {

/// Widths are rounded less coarsely when they would leave more of the budget unused than this.
constexpr double kMostUnused = 0.1;

class Planner {
 public:
  Planner(const Graph& graph, const ChannelMap& map) : groups_(map.groups), costs_(graph, map) {}

  [[nodiscard]] const std::vector<std::int64_t>& widths() const { return costs_.widths(); }
  [[nodiscard]] std::int64_t cost() const { return costs_.total(); }

  /// Makes each group as narrow as a multiple of `round_to` can be.
  void shrink(std::int64_t round_to) {
    for (std::size_t group = 0; group < groups_.size(); ++group)
      costs_.set(group, next_width(group, 0, round_to));
  }

  /// Widens the group that has kept the smallest share, again and again, until no step fits the budget.
  void grow(std::int64_t round_to, std::int64_t budget) {
    std::set<std::pair<double, std::size_t>> waiting;
    const auto enqueue = [&](std::size_t group) {
      const std::int64_t next = next_width(group, widths()[group], round_to);
      // Halfway through the step, so that coarse steps round to the nearest and not upward.
      const auto share =
          static_cast<double>(widths()[group] + next) / static_cast<double>(groups_[group].units.size());
      if (next > widths()[group]) waiting.emplace(share, group);
    };
    for (std::size_t group = 0; group < groups_.size(); ++group) enqueue(group);
    while (!waiting.empty()) {
      const std::size_t group = waiting.extract(waiting.begin()).value().second;
      const std::int64_t before = widths()[group];
      costs_.set(group, next_width(group, before, round_to));
      if (cost() > budget) {
        costs_.set(group, before);
      } else {
        enqueue(group);
      }
    }
  }

 private:
  /// The next number of units that gives the group's first layer a round width, or all of them.
  [[nodiscard]] std::int64_t next_width(std::size_t group, std::int64_t width, std::int64_t round_to) const {
    const std::int64_t units = std::ssize(groups_[group].units);
    const std::int64_t channels_per_unit = groups_[group].members.front().channels_per_unit;
    // A layer too narrow to be halved in such steps would leave its share of the cut to the others.
    while (round_to > 1 && 2 * round_to > units * channels_per_unit) round_to /= 2;
    const std::int64_t step = round_to / std::gcd(round_to, channels_per_unit);
    return std::min(((width / step) + 1) * step, units);
  }

  const std::vector<ChannelGroup>& groups_;
  WidthCosts costs_;
};

[[noreturn]] void throw_out_of_reach(const Graph& graph, const ChannelMap& map, double asked,
                                     std::int64_t least) {
  constexpr double kDigits = 1e6;
  const double share = static_cast<double>(least) / static_cast<double>(graph.multiply_accumulates());
  const double reachable = std::min(1.0, (std::floor(share * kDigits) + 1) / kDigits);
  const std::string obstacles = list_obstacles(graph, map);
  throw InputError(
      fmt::format("keep_flops of {} is out of reach: the least that this model can keep is {}{}{}", asked,
                  reachable, obstacles.empty() ? "" : "; ", obstacles));
}

}  // namespace

std::vector<std::int64_t> plan_widths(const Graph& graph, const ChannelMap& map,
                                      const PruneOptions& options) {
  const std::int64_t budget = budget_of(graph, options);
  Planner planner(graph, map);
  std::int64_t round_to = options.round_to;
  for (planner.shrink(round_to); planner.cost() > budget; planner.shrink(round_to)) {
    if (round_to == 1) throw_out_of_reach(graph, map, options.keep_flops, planner.cost());
    round_to /= 2;
  }
  for (; round_to >= 1; round_to /= 2) {
    planner.grow(round_to, budget);
    if (static_cast<double>(planner.cost()) >= (1 - kMostUnused) * static_cast<double>(budget)) break;
  }
  return planner.widths();
}

}  // namespace vega
