#include "algorithms/schedules/sizing.hpp"
#include "tests/algorithms/searching.hpp"

namespace vega::search {
namespace {

using test::by_sample;
using test::lengths;
using test::simulate;
using test::x_of;
using testing::ElementsAre;
using testing::HasSubstr;
using Lengths = std::map<int, int>;

TEST(Sizing, DerivesMaxEpochsAsVegaDoes) {
  for (const auto& [total, eta, top] :
       {std::array{20, 3, 3}, {50, 3, 9}, {100, 3, 9}, {100, 2, 16}, {300, 3, 27}, {2430, 3, 243}}) {
    EXPECT_EQ(asha_max_epochs(total, 1, eta), top) << total;
  }
  for (const auto& [total, repeats, top] : {std::array{20, 1, 9},
                                            {50, 1, 9},
                                            {81, 1, 27},
                                            {100, 1, 27},
                                            {100, 2, 9},
                                            {300, 1, 81},
                                            {2430, 2, 81},
                                            {300, 2, 27}}) {
    EXPECT_EQ(bohb_max_epochs(total, 1, 3, repeats), top) << total;
  }
}

TEST(Sizing, RungsEndAtMaxEpochs) {
  EXPECT_THAT(rung_epochs(1, 243, 3), ElementsAre(1, 3, 9, 27, 81, 243));
  EXPECT_THAT(rung_epochs(1, 10, 3), ElementsAre(1, 3, 10));
  EXPECT_THAT(rung_epochs(30, 120, 2), ElementsAre(30, 60, 120));
  EXPECT_THAT(rung_epochs(4, 4, 3), ElementsAre(4));
}

TEST(Hyperband, HasThePapersBrackets) {
  const SearchPlan plan = BracketLayout::hyperband({.trials = 143, .max_epochs = 81}, 1, 3).plan();
  EXPECT_THAT(plan.details,
              ElementsAre(HasSubstr("81 x 1, 27 x 3, 9 x 9, 3 x 27, 1 x 81"),
                          HasSubstr("34 x 3, 11 x 9, 3 x 27, 1 x 81"), HasSubstr("15 x 9, 5 x 27, 1 x 81"),
                          HasSubstr("8 x 27, 2 x 81"), HasSubstr("5 x 81")));
}

TEST(Halving, SpendsExactlyWhatItPlans) {
  Rng rng(0);
  for (int round = 0; round < 40; ++round) {
    const std::int64_t total = rng.between(3, 200);
    const std::string section = fmt::format(
        "{{type: {}, policy: {{total_epochs: {}, max_epochs: {}, eta: {}}}}}",
        std::array{"SHA", "ASHA", "Hyperband"}[round % 3], total, rng.between(1, 30), rng.between(2, 4));
    const SimulatedSearch search = simulate(section, {.workers = static_cast<int>(rng.between(1, 6))});
    EXPECT_EQ(search.epochs_spent, total) << section;
    EXPECT_EQ(search.trials_spent, search.plan.trials) << section;
    EXPECT_EQ(lengths(search).rbegin()->first, search.plan.max_epochs) << section;
  }
}

TEST(Halving, RefusesImpossibleBudgetsAndPlansHugeOnesAtOnce) {
  EXPECT_THAT(test::input_error([] { simulate("{type: SHA, policy: {total_epochs: 0}}"); }),
              HasSubstr("at least 1"));
  EXPECT_THAT(test::input_error([] { simulate("{type: SHA, policy: {min_epochs: 5, max_epochs: 4}}"); }),
              HasSubstr("policy.min_epochs"));
  const SearchPlan plan =
      simulate("{type: BOHB, policy: {total_epochs: 1000000000, max_epochs: 3}}", {.deadline = 1}).plan;
  EXPECT_EQ(plan.total_epochs, 1'000'000'000);
}

TEST(Sha, PromotesTheBestOfEachRung) {
  SimulatedSearch search = simulate("{type: SHA, policy: {num_samples: 9, max_epochs: 9}}",
                                    {.workers = 4, .rewards = by_sample(x_of)});
  EXPECT_EQ(search.epochs_spent, 21);
  EXPECT_THAT(search.trials[8].start.round, testing::FieldsAre("rung 1", 9));
  std::ranges::sort(search.trials, {}, &SimulatedTrial::best);
  std::vector<int> epochs;
  std::ranges::transform(search.trials, std::back_inserter(epochs), &SimulatedTrial::epoch);
  EXPECT_THAT(epochs, ElementsAre(1, 1, 1, 1, 1, 1, 3, 3, 9));
}

TEST(Sha, PromotesThoseThatNothingDominates) {
  const auto rewards = [](TrialId trial, const Candidate&, int) {
    return std::vector<double>{trial == 4 ? -9.0 : trial, trial == 4 ? 99.0 : trial};
  };
  const SimulatedSearch search =
      simulate("{type: SHA, policy: {num_samples: 6, max_epochs: 3}}", {.objectives = 2, .rewards = rewards});
  EXPECT_EQ(search.trials[4].epoch + search.trials[5].epoch, 6);
}

TEST(Sha, FinishesAShortRung) {
  const std::string section = "{type: SHA, policy: {num_samples: 27, max_epochs: 27}}";
  const auto only_two = [](TrialId trial, const Candidate&, int) {
    return std::vector{trial < 2 ? 1.0 * trial : NAN};
  };
  EXPECT_EQ(simulate(section, {.rewards = only_two}).trials[1].epoch, 27);
  const SimulatedSearch used_up = simulate(section, {}, "[{key: x, type: BOOL}]");
  EXPECT_EQ(lengths(used_up), (Lengths{{1, 1}, {27, 1}}));
  EXPECT_THAT(used_up.reason, HasSubstr("every configuration"));
}

TEST(Asha, PromotesBeforeItsRungIsFull) {
  const auto falling = [](TrialId trial, const Candidate&, int) { return std::vector{-1.0 * trial}; };
  const SimulatedSearch search = simulate("{type: ASHA}", {.deadline = 5, .rewards = falling});
  EXPECT_EQ(lengths(search), (Lengths{{1, 2}, {3, 1}}));
}

TEST(Boss, RecallsATrialThatWasCloseToTheLeader) {
  // All start alike, and of those that move up only the first improves.
  const auto rewards = [](TrialId trial, const Candidate&, int epoch) {
    return std::vector{(trial == 0 ? epoch : 1) - (0.001 * trial)};
  };
  const std::string policy = "policy: {num_samples: 27, max_epochs: 27}}";
  EXPECT_EQ(simulate("{type: BOSS, " + policy, {.rewards = rewards}).trials[9].epoch, 9);
  EXPECT_EQ(simulate("{type: BOHB, " + policy, {.rewards = rewards}).trials[9].epoch, 1);
}

TEST(Pbt, ReplacesTheWorstByVariedCopiesOfTheBestAndRecordsTheLine) {
  const std::string lr = "trainer.optimizer.params.lr";
  const ParameterSpace space(
      test::yaml(fmt::format("hyperparameters: [{{key: {}, type: FLOAT_EXP, range: [1e-9, 1e9]}}, {{key: "
                             "network.width, type: INT, range: [1, 999]}}]",
                             lr)));
  const ClassSpec spec = ClassSpec::flat(
      test::yaml("{type: PBTHpo, policy: {config_count: 4, each_epochs: 2, total_rungs: 3}}"));
  const auto rising = [](TrialId trial, const Candidate&, int) { return std::vector{1.0 * trial}; };
  const SimulatedSearch search =
      simulate_search(test::factory(), spec, space, {.workers = 3, .rewards = rising});
  EXPECT_EQ(lengths(search), (Lengths{{2, 1}, {4, 1}, {6, 4}}));
  EXPECT_EQ(search.epochs_spent, 24);
  const Candidate& parent = search.trials[4].start.sample;
  const Start& child = search.trials[5].start;
  EXPECT_EQ(child.parent, 4);
  EXPECT_EQ(child.sample["network.width"], parent["network.width"]);
  EXPECT_NEAR(std::abs((child.sample[lr].as_double() / parent[lr].as_double()) - 1), 0.1, 1e-9);

  const auto algorithm = make_search_algorithm(spec, {test::factory(), space});
  for (const TrialEvent& event : search.events) algorithm->tell(event);
  const Value line = algorithm->settings(5, child.sample)["trainer.all_configs"];
  ASSERT_EQ(line.as_list().size(), 3);
  EXPECT_EQ(line.as_list()[1],
            Value(Value::Map{{"from", 2.0 / 6}, {"params", Value::Map{{"lr", parent[lr]}}}}));
}

}  // namespace
}  // namespace vega::search
