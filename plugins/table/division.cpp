#include "plugins/table/division.hpp"

#include <algorithm>
#include <numeric>

namespace vega::table {
namespace {

/// Enough to divide finely, and few enough to hand to every trial.
constexpr std::size_t kMostBoundaries = 1000;

/// Orders the rows by their keys, and cuts only between different ones.
Division divide_in_order(Rows rows, const std::vector<double>& keys, double portion) {
  std::ranges::stable_sort(rows, {}, [&](std::int32_t row) { return keys[row]; });
  std::vector<std::int64_t> starts{0};
  for (std::int64_t i = 1; i < std::ssize(rows); ++i) {
    if (keys[rows[i]] != keys[rows[i - 1]]) starts.push_back(i);
  }
  Division division;
  if (portion > 0 && starts.size() > 1) {
    const double wish = (1 - portion) * static_cast<double>(rows.size());
    const auto cut = std::ranges::min_element(starts.begin() + 1, starts.end(), {}, [&](std::int64_t start) {
      return std::abs(static_cast<double>(start) - wish);
    });
    division.test.assign(rows.begin() + *cut, rows.end());
    rows.resize(*cut);
    starts.erase(cut, starts.end());
  }
  const std::size_t kept = std::min(starts.size(), kMostBoundaries);
  for (std::size_t i = 0; i < kept; ++i)
    division.boundaries.starts.push_back(starts[i * starts.size() / kept]);
  division.train = std::move(rows);
  return division;
}

}  // namespace

Division divide_at_random(const Rows& rows, const std::vector<double>* classes, double portion, Rng rng) {
  // The classes are taken in the order of their first rows, so their names do not matter.
  std::vector<Rows> members;
  for (std::int32_t i = 0; i < std::ssize(rows); ++i) {
    const auto own = static_cast<std::size_t>(classes == nullptr ? 0 : (*classes)[rows[i]]);
    if (own >= members.size()) members.resize(own + 1);
    members[own].push_back(i);
  }
  std::vector<bool> tested(rows.size());
  double owed = 0;
  for (Rows& own : members) {
    if (own.empty()) continue;
    owed += portion * static_cast<double>(own.size());
    const auto count = std::clamp<std::int64_t>(std::llround(owed), 0, std::ssize(own) - 1);
    owed -= static_cast<double>(count);
    for (std::int64_t i = 0; i < count; ++i) {
      std::swap(own[i], own[rng.between(i, std::ssize(own) - 1)]);
      tested[own[i]] = true;
    }
  }
  Division division;
  for (std::size_t i = 0; i < rows.size(); ++i)
    (tested[i] ? division.test : division.train).push_back(rows[i]);
  return division;
}

Division divide_by_group(Rows rows, const std::vector<double>& groups, double portion, Rng rng) {
  std::vector<double> turns(groups.size());
  std::iota(turns.begin(), turns.end(), 0);
  rng.shuffle(turns);
  std::vector<double> keys(groups.size());
  for (const std::int32_t row : rows) keys[row] = turns[static_cast<std::size_t>(groups[row])];
  return divide_in_order(std::move(rows), keys, portion);
}

Division divide_by_time(Rows rows, const std::vector<double>& times, double portion) {
  Division division = divide_in_order(std::move(rows), times, portion);
  division.boundaries.chronological = true;
  return division;
}

}  // namespace vega::table
