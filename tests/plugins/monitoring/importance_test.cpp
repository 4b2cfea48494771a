#include "plugins/report/importance.hpp"

#include <cmath>

#include "tests/support/support.hpp"
#include "vega/rng.hpp"

namespace vega::report {
namespace {

TEST(Importance, FindsWhatDecidesTheScoreOnAnyScale) {
  Rng rng(1);
  Value::List rate, kind, noise, unique;
  std::vector<double> scores;
  for (int trial = 0; trial < 2000; ++trial) {
    const double exponent = rng.uniform(-1, 1);
    const bool lucky = rng.chance(0.5);
    rate.emplace_back(std::pow(1000, exponent));
    kind.push_back(lucky ? Value("a") : Value());
    noise.emplace_back(rng.uniform());
    unique.emplace_back(std::to_string(trial));
    // The kind decides the half of the ranking, and the rate the place in it: 3/4 and 1/4 of the variance.
    scores.push_back(std::exp((lucky ? 20 : 0) - (10 * std::abs(exponent))));
  }
  EXPECT_NEAR(importance(kind, scores), 0.75, 0.02);
  EXPECT_NEAR(importance(rate, scores), 0.25, 0.04);
  EXPECT_LT(importance(noise, scores), 0.01);
  EXPECT_EQ(importance(unique, scores), 0);
  EXPECT_EQ(importance(rate, std::vector<double>(scores.size(), 1)), 0);
}

}  // namespace
}  // namespace vega::report
