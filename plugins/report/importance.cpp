#include "plugins/report/importance.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace vega::report {
namespace {

/// From 0 to 1. Equal numbers share the middle of their ranks.
double quantile(const std::vector<double>& sorted, double number) {
  const auto [first, last] = std::ranges::equal_range(sorted, number);
  return static_cast<double>((first - sorted.begin()) + (last - sorted.begin())) / 2 /
         static_cast<double>(sorted.size());
}

std::vector<std::string> groups_of(std::span<const Value> values) {
  std::vector<double> numbers;
  for (const Value& value : values) {
    if (value.is_number()) numbers.push_back(value.as_double());
  }
  std::ranges::sort(numbers);
  const double bins = std::clamp(std::floor(std::sqrt(static_cast<double>(numbers.size()))), 2.0, 12.0);
  std::vector<std::string> groups;
  for (const Value& value : values) {
    groups.push_back(value.is_number()
                         ? fmt::format("bin {}", std::floor(bins * quantile(numbers, value.as_double())))
                         : to_json(value));
  }
  return groups;
}

}  // namespace

double importance(std::span<const Value> values, std::span<const double> scores) {
  struct Group {
    double count = 0;
    double sum = 0;
  };
  std::vector<double> sorted(scores.begin(), scores.end());
  std::ranges::sort(sorted);
  const std::vector<std::string> names = groups_of(values);
  std::map<std::string, Group> groups;
  double total = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const double deviation = quantile(sorted, scores[i]) - 0.5;
    total += deviation * deviation;
    Group& group = groups[names[i]];
    group.count += 1;
    group.sum += deviation;
  }
  if (total == 0 || groups.size() == scores.size()) return 0;
  double unexplained = total;
  for (const auto& [name, group] : groups) unexplained -= group.sum * group.sum / group.count;
  // The adjusted R-squared of a one-way analysis of variance.
  const auto count = static_cast<double>(scores.size());
  return std::max(0.0,
                  1 - (unexplained / (count - static_cast<double>(groups.size())) / (total / (count - 1))));
}

}  // namespace vega::report
