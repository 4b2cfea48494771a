#pragma once

#include <vector>

namespace vega::search {

struct Belief {
  double mean = 0;
  double deviation = 1;
};

double chance_above(const Belief& belief, double threshold);
double expected_improvement(const Belief& belief, double best);

Belief moments(const std::vector<double>& values);
/// The value that this fraction of `values` does not exceed.
double quantile(std::vector<double> values, double fraction);

// Each of these keeps the order of the values, and gives them a mean near 0 and a deviation near 1.

/// Of the values, after those far below the rest (a diverged loss, say) have been pulled in.
std::vector<double> standardized(std::vector<double> values);
/// The quantiles of a normal distribution, by rank. Ties share their mean rank.
std::vector<double> normal_scores(std::vector<double> values);
/// The Yeo-Johnson transform under which the values are most nearly normal.
std::vector<double> power_transformed(std::vector<double> values);

}  // namespace vega::search
