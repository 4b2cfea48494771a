#include <numeric>

#include "algorithms/models/gaussian_process.hpp"
#include "algorithms/parts/pareto.hpp"
#include "tests/support/support.hpp"

namespace vega::search {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

/// Of three columns, the target depends on the first two.
struct Wave {
  explicit Wave(int count, std::uint64_t seed = 0) {
    Rng rng(seed);
    for (int row = 0; row < count; ++row) {
      for (int column = 0; column < 3; ++column) inputs.values.push_back(rng.uniform());
      targets.push_back(std::sin(6 * inputs[row][0]) + inputs[row][1]);
    }
  }
  Rows inputs{3};
  std::vector<double> targets;
};

TEST(GaussianProcess, GradientMatchesFiniteDifferences) {
  const Wave data(15);
  Kernel kernel = Kernel::fit(data.inputs, {}, {0, 1, 1}, true);
  Rng rng(1);
  for (double& entry : kernel.logs) entry += 0.4 * rng.normal();
  std::vector<double> gradient;
  kernel.log_posterior(data.inputs, data.targets, gradient);
  for (std::size_t i = 0; i < kernel.logs.size(); ++i) {
    const auto moved_by = [&](double step) {
      Kernel moved = kernel;
      moved.logs[i] += step;
      std::vector<double> unused;
      return moved.log_posterior(data.inputs, data.targets, unused);
    };
    EXPECT_NEAR(gradient[i], (moved_by(1e-5) - moved_by(-1e-5)) / 2e-5, 1e-5) << i;
  }
}

TEST(GaussianProcess, PredictsASmoothFunctionWithinItsDoubt) {
  const Wave known(50);
  const Wave unseen(30, 1);
  const Kernel kernel = Kernel::fit(known.inputs, known.targets, {0, 1, 2}, false);
  const std::vector<Belief> beliefs =
      GaussianProcess(kernel, known.inputs, known.targets).predict(unseen.inputs);
  for (std::size_t row = 0; row < beliefs.size(); ++row) {
    EXPECT_NEAR(beliefs[row].mean, unseen.targets[row], 3 * beliefs[row].deviation);
    EXPECT_LT(beliefs[row].deviation, 0.15);
  }
}

TEST(Statistics, ExpectedImprovementMatchesItsIntegral) {
  double integral = 0;
  for (int step = 0; step < 20'000; ++step)
    integral += chance_above({0.3, 2}, 1 + ((step + 0.5) * 1e-3)) * 1e-3;
  EXPECT_NEAR(expected_improvement({0.3, 2}, 1), integral, 1e-6);
  EXPECT_NEAR(chance_above({0, 1}, 1.959964), 0.025, 1e-6);
}

TEST(Statistics, TransformsTameOutliers) {
  EXPECT_THAT(normal_scores({7, -1e300, 7, 9}),
              ElementsAre(0, DoubleNear(-1.15035, 1e-5), 0, DoubleNear(1.15035, 1e-5)));
  const std::vector<double> tamed = standardized({1, 2, 3, -1e300, 4});
  EXPECT_GT(tamed[4] - tamed[0], 1);
  std::vector<double> skewed(41);
  for (int i = 0; i < 41; ++i) skewed[i] = std::exp(i / 8.0);
  EXPECT_LT(std::abs(power_transformed(skewed)[20]), std::abs(standardized(skewed)[20]) * 0.7);
}

TEST(Pareto, FrontsMatchBruteForce) {
  const ParameterSpace space;
  History history(space);
  Rng rng(0);
  std::vector<TrialId> trials(60);
  std::iota(trials.begin(), trials.end(), 0);
  for (const TrialId trial : trials) {
    history.record(Started{trial});
    history.record(Reported{trial, 1, {1.0 * rng.below(6), 1.0 * rng.below(6), 1.0 * rng.below(6)}});
  }
  const std::function<int(TrialId)> depth = [&](TrialId trial) {
    int deepest = 0;
    for (const TrialId other : trials) {
      if (dominates(history[other].rewards, history[trial].rewards))
        deepest = std::max(deepest, 1 + depth(other));
    }
    return deepest;
  };
  const Ranking ranking = rank_trials(history, trials);
  std::vector<int> depths(trials.size());
  std::ranges::transform(ranking.trials, depths.begin(), depth);
  EXPECT_TRUE(std::ranges::is_sorted(depths));
  EXPECT_EQ(std::ranges::count(depths, 0), ranking.front);
}

}  // namespace
}  // namespace vega::search
