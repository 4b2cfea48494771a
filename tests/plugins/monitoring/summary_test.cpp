#include "tests/program/pipelines.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;

Value status_of(const Workplace& place, const std::string& id = "t") {
  return parse_json(place.vega({"status", id, "--json"}).out);
}

TEST(Summary, AFailedRunEndsWithItsStepsAgainstTheBaselineAndItsError) {
  const Workplace place;
  const Outcome outcome = place.run(kMainJob, trouble("train", "action: throw"));
  ASSERT_TRUE(ended_with(outcome, 1, {"trouble in", "--resume -t t"}));
  const Value before = performance_of(place, "search");
  const Value after = performance_of(place, "prune");
  const double kept = after["flops"].as_double() / before["flops"].as_double();
  EXPECT_THAT(outcome.out, ContainsRegex(fmt::format("\nprune +finished +[0-9.]+ s +{:.4f} .* k?B ",
                                                     after["val_accuracy"].as_double())));
  EXPECT_THAT(outcome.out, ContainsRegex(fmt::format("vs search +[-+][0-9.]+ +[0-9.]+x +{:.2f}x", kept)));
  EXPECT_THAT(outcome.out, ContainsRegex("\ntrain +failed"));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("\x1b")));

  const Value::List steps = status_of(place)["steps"].as_list();
  EXPECT_NEAR(steps[1].at_path("against_baseline.multiply_accumulates").as_double(), kept, 1e-9);
  EXPECT_THAT(steps[2]["error"].as_string(), HasSubstr("trouble in"));
  EXPECT_EQ(steps[1]["best"].contains("latency_ms"),
            place.vega({"list", "backend", "OnnxRuntime"}).status == 0);
}

TEST(Summary, AGivenModelIsTheBaselineOfItsPruning) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kTraining, {}, "first")));
  const fs::path weights = place.output("train", "first") / "model_0.safetensors";
  const Outcome outcome = place.run(kTraining, {"--set", "train.pipe_step.type=PrunePipeStep", "--set",
                                                "train.model.pretrained_model_file=" + weights.string()});
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out, HasSubstr("vs original"));
  const Value baseline = status_of(place)["baseline"];
  EXPECT_EQ(baseline["multiply_accumulates"], Value((6 * 9) + (9 * 3)));
  EXPECT_EQ(baseline["validation"], performance_of(place, "train", "first")["val_accuracy"]);
}

TEST(Diagnosis, AgreesWithTheRunsOwnScoresAndLeavesUnscoredTestDataAlone) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kTraining)));
  ASSERT_TRUE(succeeded(place.run(kSearch, {}, "s")));
  for (const auto& [id, step, split, score] :
       {std::array{"t", "train", "test", "test_accuracy"}, {"s", "search", "validation", "val_accuracy"}}) {
    const Value diagnosis = place.events("diagnosis", id).at(0);
    EXPECT_EQ(diagnosis["split"], Value(split));
    EXPECT_NEAR(diagnosis["scores"].as_list()[0]["model"].as_double(),
                performance_of(place, step, id)[score].as_double(), 1e-9);
  }
  ASSERT_TRUE(succeeded(place.run(kTraining, {"--resume"})));
  EXPECT_EQ(place.events("diagnosis").size(), 1);
}

TEST(Observers, OneThatFailsCostsAWarningAndNotTheRun) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kTraining)));
  fs::remove_all(place.task() / "tensorboard");
  place.write("tasks/t/tensorboard", "a file in the folder's place");
  EXPECT_TRUE(
      ended_with(place.run(kTraining, {"--resume"}), 0, {"reports will be incomplete", "tensorboard"}));
}

}  // namespace
}  // namespace vega::test
