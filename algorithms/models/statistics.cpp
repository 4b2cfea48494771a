#include "algorithms/models/statistics.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace vega::search {
namespace {

void standardize(std::vector<double>& values) {
  const Belief whole = moments(values);
  for (double& value : values) value = whole.deviation > 0 ? (value - whole.mean) / whole.deviation : 0;
}

double yeo_johnson(double value, double power) {
  if (value < 0) return -yeo_johnson(-value, 2 - power);
  return power == 0 ? std::log1p(value) : std::expm1(power * std::log1p(value)) / power;
}

}  // namespace

double chance_above(const Belief& belief, double threshold) {
  return std::erfc((threshold - belief.mean) / belief.deviation / std::numbers::sqrt2) / 2;
}

double expected_improvement(const Belief& belief, double best) {
  const double z = (belief.mean - best) / belief.deviation;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  return std::max(0.0, belief.deviation * ((z * chance_above(belief, best)) + density));
}

Belief moments(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / count)};
}

double quantile(std::vector<double> values, double fraction) {
  const auto nth = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

std::vector<double> standardized(std::vector<double> values) {
  constexpr double kFence = 3;
  constexpr double kLargest = 1e100;  // Its square is still finite.
  for (double& value : values) value = std::clamp(value, -kLargest, kLargest);
  const double median = quantile(values, 0.5);
  const double above = std::ranges::max(values) - median;
  if (above > 0) {
    for (double& value : values) value = std::max(value, median - (kFence * above));
  }
  standardize(values);
  return values;
}

std::vector<double> normal_scores(std::vector<double> values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto ties = std::ranges::equal_range(sorted, value);
    const auto twice_the_rank =
        static_cast<double>((ties.begin() - sorted.begin()) + (ties.end() - sorted.begin()));
    value =
        std::numbers::sqrt2 * boost::math::erf_inv((twice_the_rank / static_cast<double>(sorted.size())) - 1);
  }
  return values;
}

std::vector<double> power_transformed(std::vector<double> values) {
  values = standardized(std::move(values));
  double stretch = 0;
  for (const double value : values) stretch += std::copysign(std::log1p(std::abs(value)), value);
  std::vector<double> best = values;
  double best_likelihood = -HUGE_VAL;
  for (int quarter = -8; quarter <= 16; ++quarter) {
    const double power = quarter / 4.0;
    std::vector<double> warped = values;
    for (double& value : warped) value = yeo_johnson(value, power);
    const double likelihood =
        ((power - 1) * stretch) - (static_cast<double>(values.size()) * std::log(moments(warped).deviation));
    if (likelihood <= best_likelihood) continue;
    best_likelihood = likelihood;
    best = std::move(warped);
  }
  standardize(best);
  return best;
}

}  // namespace vega::search
