// Frozen layers and distillation.

#include "tests/plugins/training/rig.hpp"
#include "vega/model.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

const std::string kDecaying = "trainer: {optimizer: {type: AdamW, params: {lr: 0.01, weight_decay: 0.5}}}";

Weights first_weights(const Rig& rig) { return initial_weights(rig.graph, Rng(5)); }

Weights train_from(const Rig& rig, const Weights& weights) {
  Trial trial = rig.trial();
  trial.weights = weights;
  const auto training = rig.trainer->open(trial, {});
  while (training->advance(3).epoch < 3) {
  }
  return select_weights(rig.graph, rig.saved(3), "the checkpoint");
}

TEST(Freeze, HoldsTheNamedLayersWithTheirStatisticsAndTrainsTheRest) {
  for (const char* engine : {"Native", "Torch"}) {
    const Rig rig({kConvNet, kDecaying, fmt::format("trainer: {{freeze: [conv], engine: {}}}", engine)});
    const Weights before = first_weights(rig);
    for (const auto& [name, tensor] : train_from(rig, before))
      EXPECT_EQ(tensor == before.at(name), name.starts_with("conv.")) << engine << " " << name;
  }
}

TEST(Freeze, TrueLeavesOnlyTheLastLayer) {
  const Rig rig({kConvNet, kDecaying, "trainer: {freeze: true}"});
  const Weights before = first_weights(rig);
  const std::string last = rig.graph.node(rig.graph.outputs()[0]).name + ".";
  for (const auto& [name, tensor] : train_from(rig, before))
    EXPECT_EQ(tensor == before.at(name), !name.starts_with(last)) << name;
}

TEST(Freeze, TheRestTakesTheStepThatItWouldInTheWholeModel) {
  const std::string one_step = "trainer: {max_train_steps: 1, epochs: 1, optimizer: SGD}";
  const Rig whole({one_step});
  const Rig frozen({one_step, "trainer: {freeze: true}"});
  whole.run();
  frozen.run();
  const std::string last = whole.graph.node(whole.graph.outputs()[0]).name + ".weight";
  EXPECT_LT(largest_difference({{last, whole.saved(1).at(last)}}, {{last, frozen.saved(1).at(last)}}), 1e-7);
}

TEST(Freeze, ResumesExactlyOnSeveralRanks) {
  const Rig whole({kConvNet, kDecaying, "trainer: {freeze: conv}"});
  whole.run_on_ranks(2);
  const Rig resumed({kConvNet, kDecaying, "trainer: {freeze: conv}"});
  on_ranks(2, [&](Collective& ranks) { resumed.reopen(whole, 2, {.ranks = &ranks})->advance(3); });
  EXPECT_TRUE(resumed.saved(3) == whole.saved(3));
}

TEST(Freeze, AnUnknownLayerOrAllLayersAreRefused) {
  EXPECT_THAT(input_error([] { Rig({kConvNet, "trainer: {freeze: [convv]}"}); }),
              HasSubstr("did you mean 'conv'"));
  EXPECT_THAT(input_error([] { Rig({kConvNet, "trainer: {freeze: [rest]}"}); }),
              HasSubstr("no layer to train"));
}

class Distillation : public testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] std::string data() const { return "dataset: {common: {task: " + GetParam() + "}}"; }
  [[nodiscard]] std::string taught_by(const Weights& weights, double share) const {
    write_safetensors(folder_ / "teacher", {weights, {}});
    return fmt::format(
        "trainer: {{optimizer: {{type: SGD, params: {{lr: 0.03}}}},"
        " teacher: {{model_desc: {{type: Mlp, hidden: [9]}}, weights: '{}', share: {}}}}}",
        (folder_ / "teacher").string(), share);
  }

 private:
  TempFolder folder_;
};
INSTANTIATE_TEST_SUITE_P(Tasks, Distillation, testing::Values("classification", "regression"));

TEST_P(Distillation, AStudentThatEqualsItsTeacherHasNothingToLearn) {
  const Weights weights = first_weights(Rig({data()}));
  EXPECT_LT(largest_difference(train_from(Rig({data(), taught_by(weights, 1)}), weights), weights), 1e-5);
}

TEST_P(Distillation, AShareOfZeroChangesNothing) {
  const Rig plain({data(), "trainer: {optimizer: {type: SGD, params: {lr: 0.03}}}"});
  const Weights weights = first_weights(plain);
  const Rig taught({data(), taught_by(initial_weights(plain.graph, Rng(6)), 0)});
  EXPECT_TRUE(train_from(taught, weights) == train_from(plain, weights));
}

TEST_P(Distillation, AStudentLearnsTheTaskFromItsTeacherAlone) {
  const std::string more = "dataset: {common: {train_size: 600, val_size: 200}}";
  const Rig teacher({data(), more, "trainer: {optimizer: {type: Adam, params: {lr: 0.02}}}"});
  const std::string score = teacher.trainer->traits().metrics.at(GetParam() == "regression" ? 1 : 0).name;
  const double expected = teacher.run().metrics.at(score);
  const Rig student(
      {data(), more, taught_by(teacher.saved(3), 1), "trainer: {optimizer: {params: {lr: 0.1}}}"});
  EXPECT_GT(expected, 0.8);
  EXPECT_NEAR(student.run().metrics.at(score), expected, 0.06);
}

}  // namespace
}  // namespace vega::test
