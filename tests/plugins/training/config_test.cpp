#include "tests/plugins/training/rig.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(TrainerConfig, FaultsAreFoundAtConstructionAndNameTheirKey) {
  const std::vector<std::array<std::string, 3>> faults{
      {"epoch: 3", "epoch", "did you mean 'epochs'"},
      {"engine: Nativ", "engine", "did you mean 'Native'"},
      {"engine: {type: Torch, as_devic: true}", "engine.as_devic", "did you mean 'as_device'"},
      {"optimizer: Adm", "optimizer", "did you mean 'Adam'"},
      {"optimizer: {type: SGD, lr: 0.1}", "optimizer.lr", "under 'params'"},
      {"optimizer: {type: Adam, params: {momentum: 0.9}}", "optimizer.params.momentum", "no such key"},
      {"optimizer: {params: {lr: -1}}", "optimizer.params.lr", "at least 0"},
      {"optimizer: {params: {betas: [0.9]}}", "optimizer.params.betas", "two numbers"},
      {"lr_scheduler: {type: StepLR, by_epoch: 3}", "lr_scheduler.by_epoch", "expected"},
      {"lr_scheduler: {type: WarmupScheduler, params: {after_scheduler_config: Step}}",
       "lr_scheduler.params.after_scheduler_config", "'StepLR'"},
      {"loss: {params: {weight: [1, 2]}}", "loss.params.weight", "3 outputs"},
      {"loss: MixAuxiliaryLoss", "loss", "second output"},
      {"metric: r2score", "metric", "for regression"},
      {"metric: [auc, auc]", "metric", "twice"},
      {"perfs_cmp_key: acuracy", "perfs_cmp_key", "did you mean 'accuracy'"},
      {"callbacks: [Nothing]", "callbacks", "no callback named"},
      {"task: Detection", "task", "not a valid choice"},
      {"task: Regression", "task", "for Classification"},
      {"syncbn: true", "syncbn", "not supported"},
      {"checkpoint_path: /no/such/file", "checkpoint_path", "cannot find"},
  };
  for (const auto& [setting, key, cause] : faults) {
    EXPECT_THAT(input_error([&] { const Rig rig({"trainer: {" + setting + "}"}); }),
                AllOf(HasSubstr("test.yaml:1:"), HasSubstr("trainer." + key), HasSubstr(cause)));
  }
}

TEST(TrainerConfig, TheModelMustFitTheTargets) {
  Rig rig({});
  rig.graph.set_outputs({rig.graph.add("narrow", op::Linear{2}, rig.graph.outputs())});
  EXPECT_THAT(input_error([&] { std::ignore = factory().create<Trainer>({"Trainer", {}}, rig.context); }),
              HasSubstr("gives 2 values for a sample, but the dataset has 3 classes"));
  EXPECT_THAT(input_error([&] { std::ignore = factory().create<Trainer>({"Trainer", {}}, {factory()}); }),
              HasSubstr("needs a 'dataset'"));
}

TEST(TrainerConfig, TraitsFollowTheTaskAndTheKeys) {
  const auto best_by = [](const std::string& overlay) {
    const std::optional<Objective> best = Rig({overlay}).trainer->traits().best_by;
    return best ? best->name + (best->maximize ? " up" : " down") : "last";
  };
  EXPECT_EQ(best_by(""), "accuracy up");
  EXPECT_EQ(best_by("dataset: {common: {task: regression}}"), "MSE down");
  EXPECT_EQ(best_by("trainer: {perfs_cmp_key: accuracy_top5, perfs_cmp_mode: MIN}"), "accuracy_top5 down");
  EXPECT_EQ(best_by("trainer: {calc_latency: true, perfs_cmp_key: latency}"), "latency down");
  EXPECT_EQ(best_by("trainer: {with_valid: false}"), "last");
  EXPECT_EQ(best_by("dataset: {common: {val_size: 0, train_portion: 1}}"), "last");
  EXPECT_EQ(Rig({"trainer: {with_train: false}"}).trainer->traits().epochs, 0);
  EXPECT_GT(Rig({"trainer: {calc_latency: true}"}).run().metrics.at("latency"), 0);
}

TEST(HostEvaluator, NeedsATestSplit) {
  const Rig rig({"dataset: {common: {test_size: 0}}"});
  EXPECT_THAT(
      input_error([&] { std::ignore = factory().create<Evaluator>({"HostEvaluator", {}}, rig.context); }),
      HasSubstr("no test split"));
}

}  // namespace
}  // namespace vega::test
