#include "tests/algorithms/searching.hpp"

namespace vega {
namespace {

using test::simulate;
using test::x_of;
using test::yaml;

/// Curves that end higher the nearer x is to 0.8, but begin lower.
std::vector<double> slow_starters_win(TrialId /*trial*/, const Candidate& sample, int epoch) {
  const double quality = 1 - std::abs(x_of(sample) - 0.8);
  return {quality * (1 - (1.2 * quality / (epoch + 1)))};
}

TEST(Auto, TakesAnyOneBudgetOrNone) {
  EXPECT_EQ(simulate("{type: Auto, policy: {total_epochs: 77}}").epochs_spent, 77);
  EXPECT_EQ(simulate("{type: Auto}", {.epochs = 4}).epochs_spent, 80);
  const SimulatedSearch counted = simulate("{type: Auto, policy: {num_sample: 15, max_epochs: 20}}");
  EXPECT_EQ(counted.trials.size(), 15);
  EXPECT_EQ(test::lengths(counted).rbegin()->first, 20);
  const SimulatedSearch timed = simulate("{type: Auto}", {.epochs = 4, .deadline = 200});
  EXPECT_GE(timed.epochs_spent, 200);
  EXPECT_EQ(timed.reason, "");
}

TEST(Auto, FinishesASlowStarterWithFewEpochs) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const SimulatedSearch search = simulate("{type: Auto, policy: {total_epochs: 200}}",
                                            {.seed = seed, .epochs = 30, .rewards = slow_starters_win});
    EXPECT_GT(test::best_reward(search), 0.99 * slow_starters_win(0, yaml("{x: 0.8}"), 30).front()) << seed;
  }
}

TEST(Auto, GoesOnWithALeaderThatNoOtherCanFollow) {
  const auto lucky_first = [](TrialId trial, const Candidate&, int) {
    return std::vector{trial == 0 ? 1.0 : 0.0};
  };
  EXPECT_EQ(simulate("{type: Auto}", {.epochs = 8, .deadline = 140, .rewards = lucky_first}).trials[0].epoch,
            8);
}

TEST(Auto, FinishesItsBestTrialBeforeATimeLimit) {
  int finished = 0;
  for (int seed = 0; seed < 20; ++seed) {
    const Simulation simulation{.seed = static_cast<std::uint64_t>(seed),
                                .epochs = 30,
                                .deadline = 90 + seed,
                                .rewards = slow_starters_win};
    const SimulatedSearch search = simulate("{type: Auto}", simulation);
    finished += int{std::ranges::max(search.trials, {}, &SimulatedTrial::best).epoch == 30};
  }
  // One may take the lead when it is too late to finish.
  EXPECT_GE(finished, 18);
}

TEST(Auto, ProposesNoNearCopyOfAnEarlyTrial) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const std::vector<SimulatedTrial> trials =
        simulate("{type: Auto, policy: {num_sample: 16}}", {.seed = seed, .rewards = slow_starters_win})
            .trials;
    for (std::size_t later = 0; later < trials.size(); ++later) {
      const Start& start = trials[later].start;
      for (std::size_t earlier = 0; earlier < later && start.source == "model"; ++earlier) {
        const Candidate& other = trials[earlier].start.sample;
        const double dy = start.sample["y"].as_double() - other["y"].as_double();
        EXPECT_GT(std::hypot(x_of(start.sample) - x_of(other), dy), 0.04) << seed;
      }
    }
  }
}

TEST(Auto, KeepsToItsEpochsWhenTimeIsShortToo) {
  for (std::int64_t deadline = 30; deadline < 60; ++deadline) {
    const Simulation simulation{.workers = 2, .epochs = 12, .deadline = deadline};
    EXPECT_LE(simulate("{type: Auto, policy: {total_epochs: 40}}", simulation).epochs_spent, 40);
  }
}

TEST(Auto, BeginsAtMinEpochs) {
  EXPECT_EQ(test::lengths(simulate("{type: Auto, policy: {num_sample: 9, min_epochs: 3}}")).begin()->first,
            3);
}

TEST(Auto, KeepsEveryWorkerBusy) {
  const SimulatedSearch search = simulate("{type: Auto}", {.workers = 256, .deadline = 100});
  EXPECT_GE(std::ranges::count(search.trials, true, &SimulatedTrial::running), 255);
}

TEST(Auto, PrefersTheCheaperOfCandidatesThatPromiseAlike) {
  const auto mean_y = [](double growth) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      const Simulation simulation{
          .seed = seed,
          .epochs = 1,
          .rewards = test::by_sample([](const Candidate& sample) { return -std::abs(x_of(sample) - 0.4); }),
          .cost = [&](const Candidate& sample) { return 1e4 * std::pow(growth, sample["y"].as_double()); }};
      for (const SimulatedTrial& trial :
           simulate("{type: Auto, policy: {num_sample: 20}}", simulation).trials)
        sum += trial.start.sample["y"].as_double() / 100;
    }
    return sum;
  };
  EXPECT_LT(mean_y(1000), mean_y(0.001) - 0.2);
}

TEST(Auto, NeverPromotesWhatItHasWrittenOff) {
  const SimulatedSearch search = simulate("{type: Auto, policy: {num_sample: 60}}",
                                          {.workers = 70, .epochs = 4, .resume_everywhere = true});
  EXPECT_EQ(search.trials.size(), 60);
}

}  // namespace
}  // namespace vega
