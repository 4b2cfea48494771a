// A small config in the form of each of Vega 1.8.5's examples of classification, with its spellings and stray
// keys.

#include "tests/plugins/images/photos.hpp"
#include "tests/plugins/vega_configs/small_cifar.hpp"

namespace vega::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Pair;

const std::string kParallel =
    "general: {backend: pytorch, parallel_search: True, parallel_fully_train: True}\n";
const std::string kCifar = "{type: Cifar10, common: {data_path: ./cifar/, batch_size: 16}}";
const std::string kResNet =
    "{model_desc: {modules: [net], net: {type: ResNet, depth: 18, base_channel: 4, num_class: 10}}}";
const std::string kEvaluator =
    "  evaluator: {type: Evaluator, host_evaluator: {type: HostEvaluator, metric: {type: accuracy}}}\n";

const std::string kOptimizerSpace = R"(
    type: SearchSpace
    hyperparameters:
      - {key: dataset.batch_size, type: CATEGORY, range: [12, 24]}
      - {key: trainer.optimizer.type, type: CATEGORY, range: ['SGD', 'Adam']}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [!!float 1e-4, 0.02]}
      - {key: trainer.optimizer.params.momentum, type: FLOAT, range: [0.5, 0.9]}
    condition:
      - {key: only_sgd, child: trainer.optimizer.params.momentum, parent: trainer.optimizer.type, type: EQUAL, range: [SGD]})";
const std::string kSizeSpace = R"(
    hyperparameters:
      - {key: network.net.depth, type: CATEGORY, range: [18, 20]}
      - {key: network.net.base_channel, type: CATEGORY, range: [2, 4]})";
const std::string kThreeDraws = "{type: RandomSearch, policy: {num_sample: 3}}";

struct Search {
  std::string algorithm = kThreeDraws;
  std::string space = kSizeSpace;
  std::string model = kResNet;
  std::string dataset = kCifar;
  std::string trainer = "{type: Trainer, epochs: 1}";
  std::string pipe_step = "{type: SearchPipeStep}";

  [[nodiscard]] std::string step() const {
    return fmt::format(
        "find:\n  pipe_step: {}\n  search_algorithm: {}\n  search_space: {}\n  model: {}\n  dataset: {}\n  "
        "trainer: {}\n",
        pipe_step, algorithm, space, model, dataset, trainer);
  }
  [[nodiscard]] std::string alone() const { return "pipeline: [find]\n" + step(); }
  [[nodiscard]] std::string then(const std::string& rest) const {
    return "pipeline: [find, fit]\n" + step() + rest;
  }
};

const std::string kFitFromFolder = R"(fit:
  pipe_step: {type: TrainPipeStep, models_folder: "{local_base_path}/output/find/"}
  dataset: {ref: find.dataset}
  trainer: {ref: find.trainer, epochs: 2}
)";

std::string fit_with_hps(const std::string& trainer_keys) {
  return fmt::format(
      "fit:\n  pipe_step: {{type: TrainPipeStep}}\n  model: {{ref: find.model}}\n"
      "  dataset: {{ref: find.dataset, common: {{train_portion: 1}}}}\n"
      "  trainer: {{ref: find.trainer, epochs: 2, {}}}\n{}",
      trainer_keys, kEvaluator);
}

class VegaExample : public WithSmallCifar {
 protected:
  void expect_scored_trials(std::size_t least) const {
    const std::vector<CsvRow> rows = trials("find");
    EXPECT_GE(rows.size(), least);
    EXPECT_THAT(rows, Each(Contains(Pair("status", AnyOf("finished", "stopped")))));
    EXPECT_TRUE(written("find", "performance")["accuracy"].is_number());
  }
  void expect_winner_trained_on(const char* stem) const {
    EXPECT_EQ(written("fit", stem), written("find", stem));
    EXPECT_THAT(trials("fit"), Each(Contains(Pair("epochs", "2"))));
  }
  [[nodiscard]] bool was_tested() const { return written("fit", "performance")["test_accuracy"].is_number(); }
};

TEST_F(VegaExample, Random) {
  ASSERT_TRUE(succeeded(
      run(kParallel + Search{"{type: RandomSearch, policy: {num_sample: 6}}", kOptimizerSpace}.alone())));
  expect_scored_trials(6);
  for (const CsvRow& row : trials("find"))
    EXPECT_EQ(row.at("trainer.optimizer.params.momentum").empty(),
              row.at("trainer.optimizer.type") == "Adam");
}

TEST_F(VegaExample, Asha) {
  ASSERT_TRUE(succeeded(
      run(kParallel + Search{"{type: AshaHpo, policy: {total_epochs: 12}}", kOptimizerSpace}.alone())));
  expect_scored_trials(3);
}

TEST_F(VegaExample, Bohb) {
  const Search search{"{type: BohbHpo, policy: {total_epochs: 20, repeat_times: 2}}", kOptimizerSpace};
  ASSERT_TRUE(succeeded(
      run(kParallel + search.then(kEvaluator + fit_with_hps("hps_file: '{local_base_path}/output/find'")))));
  expect_scored_trials(3);
  expect_winner_trained_on("hps");
  EXPECT_TRUE(was_tested());
}

TEST_F(VegaExample, Boss) {
  const Search search{"{type: BossHpo, policy: {total_epochs: 20, repeat_times: 2}}", kOptimizerSpace};
  ASSERT_TRUE(
      succeeded(run(kParallel + search.then(fit_with_hps("hps_folder: '{local_base_path}/output/find'")))));
  expect_scored_trials(3);
  expect_winner_trained_on("hps");
}

TEST_F(VegaExample, Pbt) {
  const Search search{
      .algorithm = "{type: PBTHpo, policy: {each_epochs: 1, config_count: 4, total_rungs: 2}}",
      .space =
          "{hyperparameters: [{key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [0.0001, 0.02]}]}",
      .dataset = "{type: Cifar10, common: {data_path: ./cifar/, train_portion: 0.3}}",
      .trainer = "{type: Trainer, epochs: 1, optimizer: {type: SGD, params: {lr: 0.02}}}"};
  ASSERT_TRUE(succeeded(run(search.then(
      fit_with_hps("callbacks: PbtTrainerCallback, hps_file: '{local_base_path}/output/find/'")))));
  expect_scored_trials(4);
  expect_winner_trained_on("hps");
  EXPECT_TRUE(was_tested());
}

TEST_F(VegaExample, SimpleCnn) {
  const Search search{
      .space =
          "{hyperparameters: [{key: network.net.blocks, type: CATEGORY, range: [1, 2]},"
          " {key: network.net.channels, type: CATEGORY, range: [4, 8]}]}",
      .model = "{model_desc: {modules: [net], net: {type: SimpleCnn, num_class: 10, fp16: False}}}"};
  ASSERT_TRUE(succeeded(run(search.alone())));
  expect_scored_trials(3);
  EXPECT_THAT(written("find", "desc").at_path("net.channels").as_int(), AnyOf(4, 8));
}

TEST_F(VegaExample, BackboneNas) {
  const Search search{
      .algorithm =
          "{type: BackboneNas, codec: BackboneNasCodec, objective_keys: [accuracy, flops],"
          " policy: {num_mutate: 4, random_ratio: 0.5}, range: {max_sample: 4, min_sample: 2}}",
      .space = kSizeSpace + R"(
      - {key: network.net.doublechannel, type: CATEGORY, range: [3, 4]}
      - {key: network.net.downsample, type: CATEGORY, range: [3, 4]})",
      .trainer = "{type: Trainer, epochs: 1, loss: {type: CrossEntropyLoss, params: {sparse: True}}}"};
  ASSERT_TRUE(succeeded(run(kParallel + search.then(kFitFromFolder + kEvaluator))));
  expect_scored_trials(4);
  EXPECT_TRUE(written("fit", "desc").at_path("net.downsample").is_list());
  EXPECT_TRUE(was_tested());
}

TEST_F(VegaExample, MobileNetLayers) {
  const Search search{
      .space =
          "{hyperparameters: [{key: network.net.layer_6.repetitions, type: CATEGORY, range: [1, 2, 3]}]}",
      .model = "{model_desc: {modules: [net], net: {type: MobileNetV2, num_class: 10, width_mult: 0.2}}}",
      .dataset =
          "{type: Cifar10, common: {data_path: ./cifar/, num_workers: 0, download: True, train_portion: 0.3},"
          " train: {batch_size: 8, cutout_length: 4}, test: {batch_size: 512}}",
      .pipe_step = "{type: SearchPipeStep, alias: draw}"};
  const Outcome outcome = run(search.alone());
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.err, HasSubstr("cutout_length: this key has no effect"));
  expect_scored_trials(3);
  EXPECT_NE(trials("find").at(0).at("params"), trials("find").at(1).at("params"));
}

TEST_F(VegaExample, OneNode) {
  ASSERT_TRUE(succeeded(run(kParallel + Search{}.then(kFitFromFolder))));
  expect_scored_trials(3);
  expect_winner_trained_on("desc");
}

TEST_F(VegaExample, ClassificationDataset) {
  if (factory().find("dataset", "ClassificationDataset") == nullptr) GTEST_SKIP() << "built without libvips";
  for (const char* split : {"train", "val", "test"}) write_classes(*this / "photos" / split, 3);
  const std::string ending =
      "{type: ToTensor}, {type: Normalize, mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5]}";
  const Search search{
      .model = "{model_desc: {modules: [net], net: {type: ResNet, num_class: 10}}}",
      .dataset = fmt::format("{{type: ClassificationDataset, common: {{data_path: ./photos, batch_size: 4}},"
                             " train: {{transforms: [{{type: Resize, size: [20, 20]}}, {{type: RandomCrop, "
                             "size: [16, 16]}}, {0}]}},"
                             " val: {{transforms: [{{type: Resize, size: [16, 16]}}, {0}]}},"
                             " test: {{transforms: [{{type: Resize, size: [16, 16]}}, {0}]}}}}",
                             ending)};
  EXPECT_TRUE(ended_with(run(search.then(kFitFromFolder)), 2, {"num_class"}));
  Search fitting = search;
  fitting.model = "{model_desc: {modules: [net], net: {type: ResNet, num_class: 3}}}";
  ASSERT_TRUE(succeeded(run(fitting.then(kFitFromFolder))));
  expect_scored_trials(3);
  expect_winner_trained_on("desc");
}

TEST_F(VegaExample, HorovodAndHccl) {
  for (const std::string type : {"HorovodTrainStep", "HcclTrainStep"}) {
    const std::string config = fmt::format(
        "pipeline: [fit]\nfit:\n  pipe_step: {{type: {}}}\n  trainer: {{epochs: 1}}\n  model: {}\n  dataset: "
        "{}\n{}",
        type, kResNet, kCifar, kEvaluator);
    ASSERT_TRUE(succeeded(run(config, {}, type)));
    EXPECT_TRUE(written("fit", "performance", type)["test_accuracy"].is_number());
  }
}

TEST_F(VegaExample, DevicesPerTrainer) {
  const Search search{"{type: BohbHpo, policy: {total_epochs: 10}}", kOptimizerSpace};
  ASSERT_TRUE(succeeded(run("general: {parallel_search: True, devices_per_trainer: 2}\n" + search.alone())));
  expect_scored_trials(2);
}

TEST_F(VegaExample, Quota) {
  const std::string general =
      "general: {quota: 'flops < 1.5 and params < 20 and model_valid and host_latency < 1e4'}\n";
  ASSERT_TRUE(succeeded(run(general + Search{"{type: RandomSearch, policy: {num_sample: 4}}"}.alone())));
  for (const CsvRow& row : trials("find"))
    EXPECT_EQ(row.at("status") == "finished", row.at("network.net.base_channel") == "2");
  EXPECT_LT(written("find", "performance")["params"].as_double(), 20);
}

TEST_F(VegaExample, ScriptRunner) {
  write("train.py",
        "from vega import TrialAgent\ntrial = TrialAgent()\n"
        "trial.update(performance={'accuracy': trial.hps['trainer']['optimizer']['params']['lr']})\n");
  const std::string config = kParallel + fmt::format(R"(pipeline: [find, fit]
find:
  pipe_step: {{type: SearchPipeStep}}
  search_algorithm: {{type: BossHpo, policy: {{total_epochs: 12}}}}
  search_space: {}
  trainer: {{type: ScriptRunner, script: ./train.py}}
fit:
  pipe_step: {{type: TrainPipeStep}}
  trainer: {{type: ScriptRunner, script: ./train.py, epochs: 2}}
)",
                                                     kOptimizerSpace);
  ASSERT_TRUE(succeeded(run(config)));
  expect_scored_trials(2);
  EXPECT_EQ(written("fit", "performance")["accuracy"],
            written("find", "hps").at_path("trainer.optimizer.params.lr"));
}

TEST_F(VegaExample, FilesThatVegaWroteAreScoredAndFineTuned) {
  const std::string sections = fmt::format("pipeline: [fit]\nfit:\n  dataset: {}\n{}", kCifar, kEvaluator);
  ASSERT_TRUE(succeeded(
      run(sections + "  pipe_step: {type: TrainPipeStep}\n  trainer: {epochs: 5}\n  model: " + kResNet)));
  for (const char* name : {"desc_0.json", "model_0.pth"})
    write(*this / "old" / name, read_file(output("fit") / name));

  ASSERT_TRUE(succeeded(
      run(sections + "  pipe_step: {type: BenchmarkPipeStep, models_folder: ./old}", {}, "scored")));
  EXPECT_EQ(written("fit", "performance", "scored")["accuracy"], written("fit", "performance")["accuracy"]);
  EXPECT_EQ(read_file(output("fit", "scored") / "model_0.pth"), read_file(*this / "old/model_0.pth"));

  const std::string tuning = R"(pipeline: [fit]
fit:
  pipe_step: {type: TrainPipeStep}
  dataset: {type: Synthetic, common: {shape: [3, 16, 16], classes: 3, train_size: 8, val_size: 4}}
  trainer: {epochs: 1, freeze: true}
  model:
    model_desc: {type: ResNet, base_channel: 4}
    pretrained_model_file: ./old/model_0.pth
)";
  EXPECT_TRUE(ended_with(run(tuning, {}, "tuned"), 2, {"head.weight is 10x32, but the model needs 3x32"}));
  ASSERT_TRUE(succeeded(run(tuning + "    head: head", {}, "tuned")));
  const auto stem = [&](const char* id) {
    return read_safetensors(output("fit", id) / "model_0.safetensors")
        .tensors.at("backbone.init_block.conv.weight");
  };
  EXPECT_EQ(stem("tuned"), stem("t"));
}

TEST_F(VegaExample, WhatIsLackingIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> changes{
      {"general.backend=mindspore", "mindspore"},
      {"general.device_category=NPU", "NPU"},
      {"find.search_algorithm.type=CARSAlgorithm", "CARSAlgorithm"},
      {"find.model.model_desc.net={type: DNet}", "DNet"},
      {"find.dataset.type=Cityscapes", "Cityscapes"},
      {"find.trainer.callbacks=TimmTrainerCallback", "TimmTrainerCallback"},
      {"find.evaluator={type: Evaluator, device_evaluator: {type: DeviceEvaluator}}", "device_evaluator"}};
  for (const auto& [change, name] : changes)
    EXPECT_TRUE(ended_with(run(Search{}.alone(), {"--set", change}), 2, {name}));
}

}  // namespace
}  // namespace vega::test
