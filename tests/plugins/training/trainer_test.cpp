#include <fmt/ranges.h>

#include "tests/plugins/training/rig.hpp"
#include "vega/callback.hpp"
#include "vega/files.hpp"
#include "vega/model.hpp"
#include "vega/weights_file.hpp"

namespace vega::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class OnEachEngine : public testing::TestWithParam<std::string> {
 protected:
  static std::string engine() { return "trainer: {engine: " + GetParam() + "}"; }
};
INSTANTIATE_TEST_SUITE_P(Trainer, OnEachEngine,
                         testing::Values("Native", "Torch", "{type: Torch, as_device: true}"));

TEST_P(OnEachEngine, DefaultsLearnBothTasks) {
  const std::string larger = "{dataset: {common: {train_size: 400}}, model: {type: Mlp, hidden: [32]}}";
  EXPECT_GT(Rig({engine(), larger}).run().metrics.at("accuracy"), 0.9);
  const Metrics scores = Rig({engine(), larger, "dataset: {common: {task: regression}}"}).run().metrics;
  EXPECT_GT(scores.at("r2score"), 0.8);
  EXPECT_LT(scores.at("MSE"), 0.2);
}

TEST_P(OnEachEngine, APauseAtAnyEpochChangesNoBit) {
  const std::string recipe =
      "trainer: {optimizer: AdamW, lr_scheduler: OneCycleLR, mixup: true, grad_clip: 1}";
  const Rig whole({kConvNet, engine(), recipe});
  const EpochResult expected = whole.run();
  for (int cut = 1; cut < 3; ++cut) {
    const Rig resumed({kConvNet, engine(), recipe});
    const auto training = resumed.reopen(whole, cut);
    training->validate();
    EpochResult result;
    while (result.epoch < 3) result = training->advance(3);
    EXPECT_EQ(result.metrics, expected.metrics);
    EXPECT_TRUE(read_file(resumed.checkpoint(3)) == read_file(whole.checkpoint(3))) << "cut at " << cut;
  }
}

TEST_P(OnEachEngine, RanksMatchOneRankAtTheirJointBatchSize) {
  // 50 samples leave a last step of 2, which the second and third rank have no share in.
  const std::string recipe = R"(
trainer:
  optimizer: {type: SGD, params: {lr: 0.1, momentum: 0.9}}
  loss: {type: CrossEntropyLoss, params: {weight: [1, 2, 5]}}
  metric: [accuracy, auc]
  grad_clip: 0.7)";
  for (const int ranks : {2, 3}) {
    const Rig one({engine(), recipe, fmt::format("dataset: {{common: {{batch_size: {}}}}}", 8 * ranks)});
    const Rig many({engine(), recipe});
    const Metrics expected = one.run().metrics;
    for (const auto& [name, score] : many.run_on_ranks(ranks).metrics)
      EXPECT_NEAR(score, expected.at(name), 1e-9);
    EXPECT_LT(largest_difference(many.saved(3), one.saved(3)), 1e-5);
  }
}

TEST_P(OnEachEngine, RanksAgreeOnRunningStatisticsAndResumeExactly) {
  const Rig whole({kConvNet, engine(), "trainer: {metric: auc}"});
  const Metrics scores = whole.run_on_ranks(2).metrics;
  EXPECT_NEAR(whole.reopen(whole, 3)->validate().at("auc"), scores.at("auc"), 1e-9);

  const Rig resumed({kConvNet, engine(), "trainer: {metric: auc}"});
  on_ranks(2, [&](Collective& ranks) { resumed.reopen(whole, 2, {.ranks = &ranks})->advance(3); });
  EXPECT_TRUE(resumed.saved(3) == whole.saved(3));
}

TEST_P(OnEachEngine, DivergenceEndsEveryRankAlike) {
  const Rig rig({engine(), "trainer: {loss: MSELoss, optimizer: {type: SGD, params: {lr: 1e12}}}"});
  on_ranks(2, [&](Collective& ranks) {
    EXPECT_THAT([&] { rig.run({.ranks = &ranks}); },
                ThrowsMessage<std::runtime_error>(HasSubstr("training diverged")));
  });
  EXPECT_FALSE(std::filesystem::exists(rig.checkpoint(1)));
}

TEST_P(OnEachEngine, TheSizeOfValidationBatchesChangesNoScore) {
  const Rig large({kConvNet, engine(), "{dataset: {val: {batch_size: 500}}, trainer: {metric: auc}}"});
  EXPECT_NEAR(large.run().metrics.at("auc"),
              Rig({kConvNet, engine(), "trainer: {metric: auc}"}).run().metrics.at("auc"), 1e-9);
}

const std::string kAveraged = "trainer: {average_weights: true, metric: auc}";

TEST_P(OnEachEngine, AveragingLeavesTrainingAloneAndScoresWhatItSaves) {
  const Rig plain({kConvNet, engine()});
  const Rig averaged({kConvNet, engine(), kAveraged});
  plain.run();
  const double score = averaged.run().metrics.at("auc");
  const Weights saved = averaged.saved(3);
  for (const auto& [name, tensor] : plain.saved(3))
    EXPECT_TRUE(saved.at(name.starts_with("__") ? name : "__unaveraged__." + name) == tensor) << name;

  const Rig scoring({kConvNet, engine(), "trainer: {metric: auc}"});
  Trial trial = scoring.trial();
  trial.weights = fit_weights(factory(), scoring.graph, saved, "checkpoint");
  EXPECT_NEAR(scoring.trainer->open(trial, {})->validate().at("auc"), score, 1e-9);
}

TEST_P(OnEachEngine, AnAverageSurvivesAPauseOnSeveralRanks) {
  const Rig whole({kConvNet, engine(), kAveraged});
  whole.run_on_ranks(2);
  const Rig resumed({kConvNet, engine(), kAveraged});
  on_ranks(2, [&](Collective& ranks) { resumed.reopen(whole, 2, {.ranks = &ranks})->advance(3); });
  EXPECT_TRUE(resumed.saved(3) == whole.saved(3));
}

TEST(Trainer, TheAverageWeighsEachStepByARisingFactorial) {
  const Rig rig(
      {kAveraged, "trainer: {epochs: 12, max_train_steps: 1, optimizer: {type: SGD, params: {lr: 1}}}"});
  rig.run();
  double sum = 0;
  double total = 0;
  for (int step = 1; step <= 12; ++step) {
    const double weight = std::tgamma(step + 8) / std::tgamma(step);
    sum += weight * rig.saved(step).at("__unaveraged__.head.bias").as<float>()[0];
    total += weight;
  }
  EXPECT_NEAR(rig.saved(12).at("head.bias").as<float>()[0], sum / total, 1e-6);
}

TEST(Trainer, WeightsThatOverflowInTheLastStepAreNotSaved) {
  const Rig rig(
      {"trainer: {max_train_steps: 1, with_valid: false, optimizer: {type: SGD, params: {lr: 1e300}}}"});
  EXPECT_THAT([&] { rig.run(); }, ThrowsMessage<std::runtime_error>(HasSubstr("weights are not finite")));
}

TEST(Trainer, ValidatesAtItsIntervalAndAtTheTarget) {
  const Rig rig({"trainer: {epochs: 6, valid_interval: 3}"});
  const auto training = rig.open();
  std::vector<bool> validated(6);
  for (auto&& flag : validated) flag = !training->advance(6).metrics.empty();
  EXPECT_THAT(validated, ElementsAre(true, false, false, true, false, true));
  EXPECT_THAT(Rig({"trainer: {valid_interval: 0}"}).run().metrics, testing::IsEmpty());
}

TEST(Trainer, StartsFromTheGivenWeightsAndDrawsTheRest) {
  const std::string still = "trainer: {optimizer: {type: SGD, params: {lr: 0}}}";
  const auto head_after = [](const Rig& rig) {
    Trial trial = rig.trial();
    trial.weights["head.bias"] = Tensor(DType::f32, {3});
    rig.trainer->open(trial, {})->advance(1);
    EXPECT_NE(rig.saved(1).at("head.weight").as<float>()[0], 0);
    return rig.saved(1).at("head.bias");
  };
  EXPECT_TRUE(head_after(Rig({still})) == Tensor(DType::f32, {3}));
  EXPECT_FALSE(head_after(Rig({still, "trainer: {load_weights_file: false}"})) == Tensor(DType::f32, {3}));
}

TEST(Trainer, TheSeedDecidesTheResult) {
  const auto trained = [](const std::string& overlay) {
    const Rig rig({overlay});
    rig.run();
    return rig.saved(3);
  };
  EXPECT_TRUE(trained("trainer: {seed: 4}") == trained("trainer: {seed: 4}"));
  EXPECT_GT(largest_difference(trained("trainer: {seed: 4}"), trained("trainer: {seed: 5}")), 0.1);
}

TEST(Trainer, ItsOwnSettingsWinOverThoseOfAnotherTrialsCheckpoint) {
  const Rig source({});
  source.run();
  for (const char* type : {"Adam", "RMSprop"}) {
    const Rig heir({fmt::format("trainer: {{optimizer: {{type: {}, params: {{lr: 0}}}}}}", type)});
    EXPECT_EQ(heir.reopen(source, 1)->advance(3).epoch, 2);
    EXPECT_TRUE(heir.saved(2).at("head.weight") == source.saved(1).at("head.weight"));
  }
}

TEST(Trainer, GoesOnFromAnotherTasksCheckpoint) {
  const Rig source({});
  source.run();
  const Weights expected = source.saved(3);
  std::filesystem::remove(source.checkpoint(3));
  for (const auto& path : {source.checkpoint(2), source.folder.path()}) {
    const Rig heir({"trainer: {checkpoint_path: " + path.string() + "}"});
    EXPECT_EQ(heir.open()->advance(3).epoch, 3);
    EXPECT_TRUE(heir.saved(3) == expected);
  }
}

TEST(Trainer, RefusesACheckpointThatItCannotGoOnFrom) {
  const Rig source({});
  source.run();
  const auto error = [&](const std::filesystem::path& path, const std::string& overlay = "") {
    return input_error(
        [&] { const Rig rig({"trainer: {checkpoint_path: " + path.string() + "}", overlay}); });
  };
  EXPECT_THAT(error(source.checkpoint(3)), HasSubstr("trainer.checkpoint_path: nothing is left to train"));
  EXPECT_THAT(error(source.checkpoint(1), "model: {type: Mlp, hidden: [4]}"),
              HasSubstr("hidden.0.weight is 9x6"));
  EXPECT_THAT(error(source.checkpoint(1), "trainer: {optimizer: SGD}"), HasSubstr("holds the state of Adam"));
  EXPECT_THAT(error(source.folder / "cache"), HasSubstr("holds no checkpoint"));
  EXPECT_EQ(error(source.checkpoint(3), "trainer: {load_checkpoint: false}"), "no error");

  TensorFile content = read_safetensors(source.checkpoint(1));
  content.metadata["vega.checkpoint"] = R"({"version": 99})";
  write_safetensors(source.checkpoint(1), content);
  EXPECT_THAT(error(source.checkpoint(1)), HasSubstr("its format is 99"));
  write_safetensors(source.checkpoint(1), {content.tensors});
  EXPECT_THAT(error(source.checkpoint(1)), HasSubstr("not a checkpoint"));
}

TEST(HostEvaluator, ScoresEveryTestSampleOnce) {
  const Rig rig({});
  Weights weights = initial_weights(rig.graph, Rng(0));
  weights["head.bias"].as<float>()[1] = 1000;
  double ones = 0;
  const auto stream = rig.data.stream(Split::test, {});
  while (const Batch* batch = stream->next()) {
    ones += std::ranges::count(batch->targets.as<std::int64_t>().first(batch->size), 1);
  }
  const auto evaluator = factory().create<Evaluator>({"HostEvaluator", {}}, rig.context);
  on_ranks(2, [&](Collective& ranks) {
    const Metrics scores = evaluator->evaluate(weights, {.ranks = &ranks});
    EXPECT_EQ(scores.at("accuracy"), ones / 19);
    EXPECT_GT(scores.at("latency"), 0);
  });
}

std::vector<std::string> calls;

/// Notes its hooks in `calls`, and reports how many training steps it has seen.
class Recorder final : public Callback {
 public:
  struct Params {
    int priority = 100;
    void describe(Schema& s) { s.field("priority", priority, ""); }
  };
  explicit Recorder(Params params) : priority_(params.priority) {}

  [[nodiscard]] int priority() const override { return priority_; }
  void init_trainer(TrainingState& /*state*/) override { calls.push_back(std::to_string(priority_)); }
  void before_train(TrainingState& /*state*/) override { calls.emplace_back("train("); }
  void before_epoch(TrainingState& /*state*/) override { calls.emplace_back("epoch("); }
  void before_train_step(TrainingState& /*state*/) override { calls.emplace_back("step("); }
  void after_train_step(TrainingState& state) override {
    ++steps_;
    calls.push_back(fmt::format("{})", state.logs.at("lr")));
  }
  void before_valid(TrainingState& /*state*/) override { calls.emplace_back("valid("); }
  void before_valid_step(TrainingState& /*state*/) override { calls.emplace_back("step("); }
  void after_valid_step(TrainingState& state) override {
    calls.push_back(fmt::format("{})", state.batch->size));
  }
  void after_valid(TrainingState& state) override {
    state.scores["steps"] = steps_;
    calls.emplace_back(")");
  }
  void after_epoch(TrainingState& /*state*/) override { calls.emplace_back(")"); }
  void after_train(TrainingState& /*state*/) override { calls.emplace_back("end)"); }
  [[nodiscard]] Value save() const override { return steps_; }
  void restore(const Value& saved) override { steps_ = saved.as_int(); }

 private:
  int priority_;
  std::int64_t steps_ = 0;
};

class Retuner final : public Callback {
 public:
  void before_epoch(TrainingState& state) override { state.retune(state.all_configs); }
};

TEST(Callbacks, CanRetuneTheOptimizerWhichKeepsItsState) {
  const ClassFactory classes = factory_with<Callback, Retuner>("Retuner");
  const Rig retuned({"trainer: {optimizer: SGD, callbacks: Retuner, all_configs: {lr: 0.1, momentum: 0.5}}"},
                    classes);
  const Rig configured({"trainer: {optimizer: {type: SGD, params: {lr: 0.1, momentum: 0.5}}}"});
  retuned.run();
  configured.run();
  EXPECT_TRUE(retuned.saved(3) == configured.saved(3));
  EXPECT_THAT(input_error([&] {
                Rig({"trainer: {callbacks: Retuner, all_configs: {amsgrad: true}}"}, classes).run();
              }),
              HasSubstr("other state"));
}

TEST(Callbacks, RunInVegasOrderAndOutlastAPause) {
  const ClassFactory classes = factory_with<Callback, Recorder>("Recorder");
  const Rig rig({R"(
dataset: {val: {batch_size: 64}}
trainer:
  epochs: 2
  max_train_steps: 1
  callbacks: Recorder
  perfs_cmp_key: steps
  optimizer: {params: {lr: 0.5}}
  lr_scheduler: {type: MultiStepLR, params: {milestones: [1], gamma: 0.5}})"},
                classes);
  calls.clear();
  rig.open()->advance(2);
  EXPECT_EQ(rig.reopen(rig, 1)->advance(2).metrics.at("steps"), 2);
  EXPECT_EQ(
      fmt::format("{}", fmt::join(calls, " ")),
      "100 train( epoch( step( 0.5) valid( step( 21) ) ) 100 epoch( step( 0.25) valid( step( 21) ) ) end)");

  calls.clear();
  const Rig two({"trainer: {train_report_steps: 5, callbacks: [Recorder, {type: Recorder, priority: 7}]}"},
                classes);
  EXPECT_EQ(two.trainer->traits().group_key, "");
  EXPECT_NE(two.open(), nullptr);
  EXPECT_THAT(calls, ElementsAre("7", "100"));
}

}  // namespace
}  // namespace vega::test
