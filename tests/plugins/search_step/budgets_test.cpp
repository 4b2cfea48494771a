#include <chrono>
#include <fstream>
#include <iterator>

#include "tests/plugins/search_step/searches.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

using Budgets = SearchTest;

/// With 16 inputs and 4 classes, a width of w makes 21 w + 4 parameters.
const std::string kWidths = R"(
s:
  search_space: {hyperparameters: [{key: network.hidden, type: CATEGORY, range: [[8], [32], [128], [512]]}]}
  search_algorithm: {type: RandomSearch, policy: {num_sample: 10, max_epochs: 1}}
)";

TEST_F(Budgets, AQuotaRejectsCandidatesUntrained) {
  ASSERT_TRUE(succeeded(search_network(kWidths, {"--set", "general.quota=params in [0.5, 3]"})));
  std::map<std::string, std::string> outcomes;
  for (const CsvRow& row : trials("s")) outcomes[row.at("params")] = row.at("status") + row.at("epochs");
  EXPECT_EQ(
      outcomes,
      (decltype(outcomes){
          {"0.172", "rejected0"}, {"0.676", "finished1"}, {"2.692", "finished1"}, {"10.756", "rejected0"}}));
  EXPECT_EQ(events("epoch").size(), 2);
}

TEST_F(Budgets, RejectedCandidatesCostNoBudget) {
  ASSERT_TRUE(succeeded(search_network(
      kWidths, {"--set", "general.quota=params > 5", "--set", "s.search_algorithm.policy.num_sample=1"})));
  EXPECT_THAT(column("status"), Contains("finished").Times(1));
}

TEST_F(Budgets, AQuotaThatNothingMeetsNamesTheNearest) {
  EXPECT_TRUE(ended_with(search_network(kWidths, {"--set", "general.quota=params < 0.1"}), 1,
                         {"none of 4 candidates", "[8]", "params is 0.172"}));
  EXPECT_TRUE(
      ended_with(search_network("general: {quota: flops < 1e-9}", {}, "endless"), 1, {"The nearest was"}));
  EXPECT_TRUE(
      ended_with(search_network("general: {quota: flop < 1}", {}, "typo"), 2, {"did you mean 'flops'"}));
}

TEST_F(Budgets, LatencyIsMeasuredBeforeTraining) {
  EXPECT_TRUE(ended_with(search_network(kWidths, {"--set", "general.quota=host_latency < 1e-9"}, "none"), 1,
                         {"latency is"}));
  EXPECT_THAT(events("epoch", "none"), testing::IsEmpty());
  ASSERT_TRUE(succeeded(search_network(kWidths, {"--set", "general.quota=host_latency < 1000"})));
  for (const std::string& cell : column("latency")) EXPECT_GT(std::stod(cell), 0);
}

TEST_F(Budgets, AUsedUpSpaceEndsTheStepWithNothingTrainedTwice) {
  for (const std::string type : {"Auto", "RandomSearch", "BOHB", "GA"}) {
    const Outcome outcome = search_network(
        kWidths, {"--set", "s.search_algorithm.type=" + type, "--set", "general.workers=3"}, type);
    ASSERT_TRUE(succeeded(outcome));
    EXPECT_THAT(outcome.out, HasSubstr("every configuration of the space has been tried"));
    EXPECT_THAT(column("network.hidden", type), UnorderedElementsAre("[8]", "[32]", "[128]", "[512]"));
  }
}

TEST_F(Budgets, RaisingOneAndResumingExtendsAFinishedSearch) {
  for (const std::string type : {"Auto", "ASHA", "BOHB", "RandomSearch"}) {
    SCOPED_TRACE(type);
    std::filesystem::remove_all(task());
    const auto with_total = [&](int total) {
      return fmt::format("s: {{search_algorithm: {{type: {}, policy: {{max_epochs: 4, total_epochs: {}}}}}}}",
                         type, total);
    };
    ASSERT_TRUE(succeeded(search_network(with_total(16))));
    const Words before = column("trainer.optimizer.params.lr");
    const double score = result("s", "performance")["accuracy"].as_double();
    EXPECT_LE(total_epochs(), 16);

    ASSERT_TRUE(succeeded(search_network(with_total(40), {"--resume"})));
    EXPECT_THAT(total_epochs(), AllOf(testing::Gt(30), testing::Le(40)));
    Words after = column("trainer.optimizer.params.lr");
    EXPECT_EQ(std::set(after.begin(), after.end()).size(), after.size());
    after.resize(before.size());
    EXPECT_EQ(after, before);
    EXPECT_GE(result("s", "performance")["accuracy"].as_double(), score);
    EXPECT_TRUE(ended_with(search_network(with_total(20), {"--resume"}), 2, {"total_epochs was 40"}));
  }
}

TEST_F(Budgets, ATrialThatARaisedBudgetLengthensGetsALongerSchedule) {
  const std::string script = R"(horizon=$(sed -n 's/.*max_epochs": \(.*\),/\1/p' "$VEGA_TRIAL")
    [ $VEGA_TARGET_EPOCH -le $horizon ] && echo "{\"accuracy\": $x}")";
  const std::string halving =
      "s: {search_algorithm: {type: SHA, initial: [{x: 999}], policy: {total_epochs: 6}}}";
  ASSERT_TRUE(succeeded(search_script(script, halving)));
  EXPECT_EQ(column("epochs").front(), "3");
  ASSERT_TRUE(succeeded(
      search_script(script, halving, {"--resume", "--set", "s.search_algorithm.policy.total_epochs=27"})));
  EXPECT_EQ(column("epochs").front(), "9");
}

TEST_F(Budgets, ATimeLimitAloneBoundsTheSearchAndLeavesTimeToTrain) {
  // Epochs take their time asleep, so a busy machine changes little.
  const std::string script = R"(for e in $(seq $((VEGA_START_EPOCH + 1)) $VEGA_TARGET_EPOCH); do
    sleep 0.1; echo "{\"epoch\": $e, \"accuracy\": $((x + e))}"; done)";
  const auto began = std::chrono::steady_clock::now();
  const Outcome outcome = search_script(script, R"(
general: {time_limit: 4s}
pipeline: [s, train]
s: {trainer: {epochs: 4}}
train: {pipe_step: {type: TrainPipeStep}, trainer: {ref: s.trainer, epochs: 1000}})");
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  ASSERT_TRUE(ended_with(outcome, 0, {"cut the training short"}));
  // Sleeping through all the epochs would take 100 s; the benchmark checks how closely the limit is met.
  EXPECT_THAT(taken.count(), AllOf(testing::Gt(3.6), testing::Lt(20)));
  EXPECT_GT(trials("s").size(), 1);
  const CsvRow trained = trials("train").at(0);
  EXPECT_EQ(trained.at("status"), "cancelled");
  EXPECT_EQ(std::stod(trained.at("accuracy")), std::stod(trained.at("x")) + std::stod(trained.at("epochs")));
}

TEST_F(Budgets, ASearchLeavesTimeForItsOwnResultsBeforeAQuickTraining) {
  ASSERT_TRUE(succeeded(search_network(R"(
general: {time_limit: 3s, workers: 1}
pipeline: [s, train]
s: {search_algorithm: {type: Auto}}
train: {pipe_step: {type: TrainPipeStep}, trainer: {ref: s.trainer, epochs: 1}})")));
  std::vector<double> turns;
  for (const Value& turn : events("turn")) {
    if (turn["step"] == "s") turns.push_back(turn["time"].as_double());
  }
  ASSERT_GT(turns.size(), 1);
  // The clock is read between any two turns, so this holds on a machine of any speed.
  EXPECT_LT(turns.end()[-2] - turns.front(), 0.94 * 3);
}

TEST_F(Budgets, ATrainingThatIsCutShortKeepsItsBestEpoch) {
  ASSERT_TRUE(ended_with(search_network(R"(
general: {time_limit: 4s}
pipeline: [s, train]
s: {search_algorithm: {policy: {num_sample: 2}}}
train: {pipe_step: {type: TrainPipeStep}, trainer: {ref: s.trainer, epochs: 1000000}})"),
                         0, {"cut the training short"}));
  double best = 0;
  for (const Value& epoch : events("epoch")) {
    if (epoch["step"] == "train") best = std::max(best, epoch["metrics"]["accuracy"].as_double());
  }
  EXPECT_EQ(result("train", "performance")["val_accuracy"], best);
  EXPECT_TRUE(exists(output("train") / fmt::format("model_{}.safetensors", *winners().begin())));
}

TEST_F(Budgets, ARunWithNoModelAtItsTimeLimitFails) {
  EXPECT_TRUE(ended_with(search_script("sleep 100", "general: {time_limit: 0.5s}"), 1, {"time_limit"}));
}

TEST_F(Budgets, CheckpointsThatAreOfNoMoreUseAreDeletedDuringTheSearch) {
  const std::string script = R"(ls ../*/checkpoint_* | wc -l >>../counts
    echo $VEGA_START_EPOCH >>../starts; echo "{\"accuracy\": $x}")";
  for (const auto& [type, most] : {std::pair("RandomSearch", 10), {"Auto", 45}}) {
    ASSERT_TRUE(succeeded(search_script(
        script,
        fmt::format("s: {{search_algorithm: {{type: {}, policy: {{num_sample: 100, max_epochs: 2}}}}}}",
                    type),
        {}, type)));
    std::ifstream counts(task(type) / "workers" / "s" / "counts");
    const std::vector<int> seen{std::istream_iterator<int>(counts), {}};
    EXPECT_THAT(std::ranges::max(seen), AllOf(testing::Gt(1), testing::Le(most))) << type;
    std::ifstream starts(task(type) / "workers" / "s" / "starts");
    EXPECT_EQ(std::count(std::istream_iterator<int>(starts), {}, 0), 100) << "a trial started over";
  }
}

using Stragglers = SearchTest;

/// The trial with the best first epoch then takes `seconds` over its second, and another fails.
std::string dawdling(int seconds) {
  return fmt::format(R"([ $x = 1 ] && exit 3
    echo "{{\"epoch\": 1, \"accuracy\": $x}}"
    [ $x = 500 ] && [ $VEGA_START_EPOCH = 0 ] && sleep {}
    echo "{{\"accuracy\": $x}}")",
                     seconds);
}
const std::string kRung = R"(
general: {workers: 2}
s:
  search_algorithm:
    type: SHA
    policy: {num_sample: 6, min_epochs: 2, max_epochs: 6}
    initial: [{x: 500}, {x: 1}, {x: 2}, {x: 3}, {x: 4}, {x: 5}]
)";

TEST_F(Stragglers, AreCancelledOnceAQuorumHasReportedAndKeepTheirScores) {
  const Outcome outcome = search_script(dawdling(100), kRung, {"--set", "s.pipe_step.quorum=0.8"});
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(
      outcome.out,
      HasSubstr("rung 1: 4 finished, 1 failed, 1 cancelled; rewards p10 2.000, p50 4.000, p90 5.000"));
  EXPECT_THAT(column("status"),
              ElementsAre("cancelled", "failed", "stopped", "stopped", "finished", "finished"));
  EXPECT_THAT(winners(), ElementsAre("0"));
}

TEST_F(Stragglers, AreWaitedForByDefault) {
  const Outcome outcome = search_script(dawdling(1), kRung);
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("rung 1: 5 finished, 1 failed, 0 cancelled"), HasSubstr("rung 2: 2 finished")));
  EXPECT_EQ(column("status").front(), "finished");
}

TEST_F(Stragglers, DoNotHoldUpTheNextGeneration) {
  const Outcome outcome = search_script(R"([ $x = 500 ] && sleep 100; echo "{\"accuracy\": $x}")", R"(
general: {workers: 2}
s:
  pipe_step: {quorum: 0.75}
  search_algorithm: {type: GA, initial: [{x: 500}], policy: {random_samples: 4, num_generation: 1, num_individual: 2}})");
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("generation 0: 3 finished, 0 failed, 1 cancelled"),
                                 HasSubstr("generation 1: 2 finished")));
}

TEST_F(Stragglers, ARoundThatCannotFillIsLoggedToo) {
  const Outcome outcome = search_network(kWidths, {"--set", "s.search_algorithm.type=SHA"});
  EXPECT_THAT(outcome.out, HasSubstr("rung 1: 4 finished"));
  EXPECT_THAT(column("status"), Each("finished"));
}

}  // namespace
}  // namespace vega::test
