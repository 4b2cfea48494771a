// No step may be scored on what its weights were trained on without a word.

#include "tests/support/program.hpp"

namespace vega::test {
namespace {

constexpr const char* kRefitted = R"(
pipeline: [search, refit, later]
search:
  pipe_step: {type: SearchPipeStep}
  dataset: {type: Synthetic, common: {shape: [4], classes: 2, train_size: 100, val_size: 0}}
  model: {model_desc: {type: Mlp, hidden: [4]}}
  search_space: {hyperparameters: [{key: network.dropout, type: FLOAT, range: [0, 0.5]}]}
  search_algorithm: {type: RandomSearch, policy: {num_sample: 2}}
refit: {pipe_step: {type: RefitPipeStep}}
later: {pipe_step: {type: TrainPipeStep}})";

TEST(Leaks, AfterARefitOnlyASplitOfTheDatasOwnStillValidates) {
  const Workplace place;
  for (const std::string size : {"0", "20"}) {
    const Outcome outcome = place.run(kRefitted, {"--set", "search.dataset.common.val_size=" + size}, size);
    ASSERT_TRUE(succeeded(outcome));
    EXPECT_EQ(outcome.err, "");
    EXPECT_EQ(place.events("epoch", size).back()["metrics"].contains("accuracy"), size != "0");
  }
}

TEST(Leaks, HoldingOutMoreThanTheStepBeforeIsNamedBeforeTheRun) {
  const Workplace place;
  const auto check = [&](const std::string& steps, const std::string& portion,
                         const std::string& weights = "true") {
    return place.run(
        kRefitted,
        {"--dry-run", "--set", "pipeline=" + steps, "--set", "later.pipe_step.load_weights=" + weights,
         "--set", "later.dataset={ref: search.dataset, common: {train_portion: " + portion + "}}"});
  };
  EXPECT_TRUE(
      ended_with(check("[search, later]", "0.7"), 0, {"'later' validates on 20 samples that 'search'"}));
  EXPECT_TRUE(ended_with(check("[search, refit, later]", "0.9"), 0, {"on 10 samples that 'refit'"}));
  EXPECT_EQ(check("[search, later]", "0.95").err, "");
  EXPECT_EQ(check("[search, later]", "0.7", "false").err, "");
}

}  // namespace
}  // namespace vega::test
