#include "data/holdout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "vega/rng.hpp"
#include "vega/training_samples.hpp"

namespace vega::data {
namespace {

std::int64_t held_out_of(std::int64_t count, double portion) {
  if (portion >= 1) return 0;
  // The margin keeps 0.29 of 100 from coming out as 28.
  const auto kept = static_cast<std::int64_t>(std::floor((portion * static_cast<double>(count)) + 1e-6));
  return count - std::clamp<std::int64_t>(kept, 1, count - 1);
}

/// Orders `items` at random, but so that every start of the result is spread evenly over their former order:
/// each half is ordered so, and the two are dealt alternately, with a toss for each pair.
void spread(std::span<std::int32_t> items, std::span<std::int32_t> spare, Rng& rng) {
  if (items.size() < 2) return;
  const std::size_t middle = (items.size() + rng.below(2)) / 2;
  const auto left = items.first(middle);
  const auto right = items.subspan(middle);
  spread(left, spare, rng);
  spread(right, spare, rng);
  // The odd item out goes anywhere, so that the longer half is no less likely to come early.
  const std::size_t pairs = items.size() / 2;
  const std::size_t odd_turn = items.size() % 2 == 0 ? pairs + 1 : rng.below(pairs + 1);
  auto from_left = left.begin();
  auto from_right = right.begin();
  auto out = spare.begin();
  for (std::size_t pair = 0; pair <= pairs; ++pair) {
    if (pair == odd_turn) *out++ = left.size() > right.size() ? *from_left++ : *from_right++;
    if (pair == pairs) break;
    const std::int64_t toss = rng.below(2);
    out[toss] = *from_left++;
    out[1 - toss] = *from_right++;
    out += 2;
  }
  std::copy(spare.begin(), out, items.begin());
}

/// For each of the rising `wishes`, the nearest boundary that leaves one for each of the others.
std::vector<std::int64_t> nearest_starts(const Boundaries& boundaries, std::int64_t used,
                                         const std::vector<std::int64_t>& wishes) {
  auto low = std::ranges::upper_bound(boundaries.starts, 0);
  const auto end = std::ranges::lower_bound(boundaries.starts, used);
  if (end - low < std::ssize(wishes)) {
    throw InputError(fmt::format("the training data has {} {}, too few to divide into {} parts",
                                 end - low + 1, boundaries.chronological ? "different times" : "groups",
                                 wishes.size() + 1));
  }
  std::vector<std::int64_t> starts;
  for (const std::int64_t wish : wishes) {
    const auto high = end - (std::ssize(wishes) - std::ssize(starts) - 1);
    low = std::ranges::min_element(low, high, {}, [&](std::int64_t start) { return std::abs(start - wish); });
    starts.push_back(*low++);
  }
  return starts;
}

}  // namespace

Holdout plan_holdout(std::int64_t count, std::int64_t used, double portion) {
  const std::int64_t val = held_out_of(used, portion);
  return {.end = held_out_of(count, portion), .train = used - val, .val = val};
}

Holdout plan_fold(std::int64_t count, int fold, int folds) {
  const std::int64_t first = count * fold / folds;
  const std::int64_t end = count * (fold + 1) / folds;
  return {.first = first, .end = end, .train = count - (end - first), .val = end - first};
}

Holdout plan_holdout(const Boundaries& boundaries, std::int64_t used, double portion) {
  if (portion >= 1) return {.train = used};
  const std::int64_t first = nearest_starts(boundaries, used, {used - held_out_of(used, portion)}).front();
  return {.first = first, .end = used, .train = first, .val = used - first};
}

Holdout plan_fold(const Boundaries& boundaries, std::int64_t used, int fold, int folds) {
  // The earliest part has nothing before it to train on.
  const int parts = boundaries.chronological ? folds + 1 : folds;
  std::vector<std::int64_t> edges;
  for (int part = 1; part < parts; ++part) edges.push_back(used * part / parts);
  edges = nearest_starts(boundaries, used, edges);
  edges.insert(edges.begin(), 0);
  edges.push_back(used);
  const std::int64_t first = edges[parts - 1 - fold];
  const std::int64_t val = edges[parts - fold] - first;
  return {
      .first = first, .end = first + val, .train = boundaries.chronological ? first : used - val, .val = val};
}

void draw_turns(std::span<const std::int64_t> labels, std::uint64_t seed, std::span<std::int32_t> turns) {
  Rng rng = Rng(seed).derive("holdout");
  std::map<std::int64_t, std::vector<std::int32_t>> classes;
  for (std::int32_t index = 0; index < std::ssize(turns); ++index) {
    classes[labels.empty() ? 0 : labels[index]].push_back(index);
  }
  // A sample's place in its class as a fraction, a toss to settle ties between classes, and its index.
  std::vector<std::tuple<double, std::uint64_t, std::int32_t>> queue;
  queue.reserve(turns.size());
  std::vector<std::int32_t> spare(turns.size());
  for (auto& [label, samples] : classes) {
    spread(samples, spare, rng);
    for (std::size_t place = 0; place < samples.size(); ++place) {
      const double fraction = (static_cast<double>(place) + 0.5) / static_cast<double>(samples.size());
      queue.emplace_back(fraction, rng.next(), samples[place]);
    }
  }
  std::ranges::sort(queue);
  for (std::int32_t turn = 0; turn < std::ssize(queue); ++turn) turns[std::get<2>(queue[turn])] = turn;
}

std::vector<std::int32_t> members(std::span<const std::int32_t> turns, const Holdout& holdout,
                                  bool held_out) {
  std::vector<std::int32_t> indices(held_out ? holdout.val : holdout.train);
  std::size_t found = 0;
  for (std::int32_t index = 0; found < indices.size() && index < std::ssize(turns); ++index) {
    indices[found] = index;
    found +=
        static_cast<std::size_t>((turns[index] >= holdout.first && turns[index] < holdout.end) == held_out);
  }
  return indices;
}

bool is_sorted_by_class(std::span<const std::int64_t> labels) {
  std::map<std::int64_t, double> counts;
  double changes = 0;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    ++counts[labels[index]];
    changes += index > 0 && labels[index] != labels[index - 1] ? 1 : 0;
  }
  const auto total = static_cast<double>(labels.size());
  double changes_if_shuffled = 0;
  for (const auto& [label, count] : counts) changes_if_shuffled += count * (total - count) / total;
  return 2 * changes < changes_if_shuffled;
}

std::vector<std::int32_t> spread_members(std::span<const std::int32_t> turns, const Holdout& holdout,
                                         bool held_out) {
  Holdout narrowed = holdout;
  narrowed.end = held_out ? holdout.val : std::ssize(turns) - holdout.train;
  return members(turns, narrowed, held_out);
}

}  // namespace vega::data

namespace vega {

std::vector<std::int32_t> training_samples(std::int64_t count, std::span<const std::int64_t> labels,
                                           const Boundaries& boundaries, std::uint64_t seed, double portion) {
  std::vector<std::int32_t> turns(count);
  if (boundaries.starts.empty()) {
    data::draw_turns(labels, seed, turns);
    return data::members(turns, data::plan_holdout(count, count, portion), false);
  }
  std::iota(turns.begin(), turns.end(), 0);
  // Of a single group or time, nothing can be held out.
  if (boundaries.starts.size() == 1) return turns;
  return data::members(turns, data::plan_holdout(boundaries, count, portion), false);
}

}  // namespace vega
