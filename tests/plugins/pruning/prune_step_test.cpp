// Pruning through the program, on the sample of Fashion-MNIST.

#include <algorithm>

#include "tests/support/program.hpp"
#include "vega/files.hpp"
#include "vega/tensor.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// What Vega's example for PruneEA searches, narrower and on smaller images.
const std::string kResNet = R"(modules: [backbone, head],
      backbone: {type: ResNetGeneral, stage: 3, base_depth: 20, base_channel: 4},
      head: {type: LinearClassificationHead, base_channel: 16, num_classes: 10})";

std::string dataset() {
  return fmt::format(R"({{type: FashionMnist, common: {{data_path: '{}', limit: 1500, batch_size: 32,
      train_portion: 0.75, transforms: [{{type: Resize, size: 12}}, ToTensor]}}}})",
                     (source_folder() / "data/fashion-mnist").string());
}

/// A folder with a trained model, which is made only once.
fs::path trained(const std::string& description) {
  static std::map<std::string, Workplace> places;
  const auto [entry, fresh] = places.try_emplace(description);
  const std::string config = fmt::format(
      "{{general: {{threads: 1}}, pipeline: [train], train: {{pipe_step: {{type: TrainPipeStep}}, dataset: "
      "{}, "
      "model: {{model_desc: {{{}}}}}, trainer: {{epochs: 6, optimizer: {{type: Adam, params: {{lr: 0.01}}}}, "
      "lr_scheduler: CosineAnnealingLR}}}}}}",
      dataset(), description);
  if (fresh) {
    EXPECT_TRUE(succeeded(entry->second.run(config)));
  }
  return entry->second.output("train");
}

Value performance(const fs::path& folder, const std::string& id = "0") {
  return parse_json(read_file(folder / ("performance_" + id + ".json")));
}

class Pruning : public testing::Test {
 protected:
  static std::string step(const std::string& keys, const std::string& more = "trainer: {epochs: 0}",
                          const std::string& model = kResNet) {
    return fmt::format(
        "{{general: {{threads: 1, workers: 1}}, pipeline: [prune], prune: {{pipe_step: {{{}, models_folder: "
        "'{}'}}, "
        "dataset: {}, {}}}}}",
        keys.starts_with("type") ? keys : "type: PrunePipeStep, " + keys, trained(model).string(), dataset(),
        more);
  }
  [[nodiscard]] double score(const std::string& name, const std::string& task = "t") const {
    return performance(place.output("prune", task))[name].as_double();
  }
  [[nodiscard]] Weights weights(const std::string& task) const {
    return read_safetensors(place.output("prune", task) / "model_0.safetensors").tensors;
  }
  /// The models of a search's output must be really cut, and none may beat another.
  void expect_front(const std::string& name) const {
    std::map<double, double> accuracy_by_flops;
    for (const CsvRow& row : place.trials(name)) {
      const fs::path file = place.output(name) / ("model_" + row.at("trial") + ".safetensors");
      if (!fs::exists(file)) continue;
      const Value scores = performance(place.output(name), row.at("trial"));
      accuracy_by_flops[scores["flops"].as_double()] = scores["accuracy"].as_double();
      std::int64_t values = 0;
      for (const auto& [key, tensor] : read_safetensors(file).tensors)
        values += key.find("running_") == std::string::npos ? element_count(tensor.shape) : 0;
      EXPECT_NEAR(values, 1000 * scores["params"].as_double(), 0.5);
    }
    ASSERT_GE(accuracy_by_flops.size(), 3);
    EXPECT_TRUE(
        std::ranges::is_sorted(accuracy_by_flops, {}, [](const auto& entry) { return entry.second; }));
    EXPECT_GT(accuracy_by_flops.rbegin()->second,
              performance(trained(kResNet))["accuracy"].as_double() - 0.05);
  }

  Workplace place;
};

TEST_F(Pruning, KeepsAccuracyAtHalfWithoutTraining) {
  for (const auto& [task, model] :
       {std::pair<std::string, std::string>("a", "type: ResNet, depth: 18, stages: 2, base_channel: 12"),
        {"b", "type: Mlp"}}) {
    ASSERT_TRUE(succeeded(place.run(step("keep_flops: 0.5", "trainer: {epochs: 0}", model), {}, task)));
    EXPECT_NEAR(score("flops", task) / score("unpruned_flops", task), 0.45, 0.05);
    EXPECT_GT(score("unpruned_accuracy", task), 0.7);
    EXPECT_GT(score("accuracy", task), score("unpruned_accuracy", task) - 0.04);
  }
}

TEST_F(Pruning, DistilsUnlessToldNotTo) {
  ASSERT_TRUE(succeeded(place.run(step("keep_flops: 0.5", "trainer: {epochs: 1}"), {}, "usual")));
  ASSERT_TRUE(succeeded(
      place.run(step("keep_flops: 0.5", "trainer: {epochs: 1, teacher: {share: 0}}"), {}, "plain")));
  EXPECT_EQ(score("untuned_accuracy", "usual"), score("untuned_accuracy", "plain"));
  EXPECT_FALSE(weights("usual") == weights("plain"));
}

TEST_F(Pruning, GivesTheSameBitsAfterAResumeThatFindsItsFilesDamaged) {
  const auto config = [](int epochs) {
    return step("keep_flops: 0.5",
                fmt::format("trainer: {{epochs: {}, lr_scheduler: Constant, with_valid: false}}", epochs));
  };
  ASSERT_TRUE(succeeded(place.run(config(2), {}, "whole")));
  ASSERT_TRUE(succeeded(place.run(config(0))));
  place.write("tasks/t/workers/prune/0/pruned.safetensors", "damaged");
  ASSERT_TRUE(succeeded(place.run(config(1), {"--resume"})));
  const Outcome last = place.run(config(2), {"--resume"});
  ASSERT_TRUE(succeeded(last));
  EXPECT_THAT(last.out, testing::Not(HasSubstr("refitted")));
  EXPECT_TRUE(weights("t") == weights("whole"));
}

TEST_F(Pruning, RefusesBadSettingsBeforeAnyWork) {
  for (const auto& [keys, message] : std::map<std::string, std::string>{
           {"keep_flops: 50", "at most 1"},
           {"keep_flops: 0.0001", "out of reach"},
           {"latency_command: [cat]", "needs max_latency_ms"},
           {"max_latency_ms: 1, latency_command: 'cat {model}'", "no shell"}}) {
    EXPECT_TRUE(ended_with(place.run(step(keys)), 2, {"config.yaml:1:", message}));
    EXPECT_FALSE(fs::exists(place.task()));
  }
}

class PruningToLatency : public Pruning {
 protected:
  void SetUp() override {
    if (factory().find("backend", "OnnxRuntime") == nullptr) GTEST_SKIP() << "built without ONNX Runtime";
  }
  /// The keys for a device that is this shell script.
  [[nodiscard]] std::string device(const std::string& script, double limit) const {
    return step(fmt::format("max_latency_ms: {}, latency_command: [sh, '{}', '$(exit 1) ;', '{{model}}']",
                            limit, place.write("device.sh", script).string()),
                "trainer: {epochs: 0}", "type: Mlp");
  }
};

TEST_F(PruningToLatency, FindsTheLargestModelThatTheUsersDeviceAllows) {
  // It takes a millisecond for each byte, and sees its first argument as it was written.
  ASSERT_TRUE(
      succeeded(place.run(device(R"(test "$1" = '$(exit 1) ;' && echo warming up && wc -c <"$2")", 50'000))));
  EXPECT_GT(score("unpruned_latency_ms"), 100'000);
  EXPECT_NEAR(score("latency_ms"), 45'000, 5'000);
  EXPECT_NEAR(score("params") * 4'000, score("latency_ms"), 2'000);
}

TEST_F(PruningToLatency, SaysWhyItCannot) {
  EXPECT_TRUE(
      ended_with(place.run(device("echo 3", 2), {}, "a"), 1, {"out of reach", "3 ms at its smallest"}));
  EXPECT_TRUE(ended_with(place.run(device("echo 3 s", 2), {}, "b"), 1, {"milliseconds alone", "3 s"}));
  EXPECT_TRUE(ended_with(place.run(device("echo 1; exit 4", 2), {}, "c"), 1, {"ended with status 4"}));
}

TEST_F(PruningToLatency, LeavesAModelThatIsFastEnoughAsItIs) {
  ASSERT_TRUE(succeeded(place.run(step("max_latency_ms: 10000"))));
  EXPECT_GT(score("latency_ms"), 0);
  EXPECT_TRUE(weights("t") == read_safetensors(trained(kResNet) / "model_0.safetensors").tensors);
}

TEST_F(Pruning, SearchesYieldAFrontWithoutTraining) {
  ASSERT_TRUE(succeeded(
      place.run(step("type: SearchPipeStep", "search_algorithm: {type: AutoPrune, num_samples: 12}"))));
  EXPECT_EQ(place.trials("prune").size(), 12);
  expect_front("prune");
  // Nothing comes before the stem, so a refit leaves the rows that it keeps as they were.
  const std::string stem = "backbone.init_block.conv.weight";
  const Tensor whole = read_safetensors(trained(kResNet) / "model_0.safetensors").tensors.at(stem);
  for (const fs::path& file : fs::directory_iterator(place.output("prune"))) {
    if (file.extension() != ".safetensors") continue;
    EXPECT_THAT(whole.as<float>(), testing::Contains(read_safetensors(file).tensors.at(stem).as<float>()[0]));
  }
}

TEST_F(Pruning, RunsAConfigInTheFormOfVegasExample) {
  const std::string config = fmt::format(R"(
general: {{backend: pytorch, workers: 1, threads: 1}}
pipeline: [nas, fully_train]
nas:
  pipe_step: {{type: SearchPipeStep}}
  dataset: {}
  search_algorithm:
    type: PruneEA
    codec: PruneCodec
    policy: {{length: 116, num_generation: 1, num_individual: 2, random_samples: 6}}
  search_space: {{type: SearchSpace, {}}}
  trainer:
    type: Trainer
    callbacks: PruneTrainerCallback
    epochs: 1
    init_model_file: '{}'
    optimizer: {{type: SGD, params: {{lr: 0.01, momentum: 0.9, weight_decay: !!float 1e-4}}}}
    lr_scheduler: {{type: StepLR, params: {{step_size: 20, gamma: 0.5}}}}
    limits: {{flop_range: [!!float 0, !!float 1e10]}}
  evaluator: {{type: Evaluator, host_evaluator: {{type: HostEvaluator, metric: {{type: accuracy}}}}}}
fully_train:
  pipe_step: {{type: TrainPipeStep, models_folder: '{{local_base_path}}/output/nas/', load_weights: false}}
  dataset: {{ref: nas.dataset}}
  trainer: {{ref: nas.trainer, callbacks: ~}}
)",
                                         dataset(), kResNet, (trained(kResNet) / "model_0").string());
  ASSERT_TRUE(succeeded(place.run(config)));
  EXPECT_EQ(place.trials("nas").size(), 8);
  expect_front("nas");
  for (const CsvRow& row : place.trials("fully_train")) {
    EXPECT_EQ(performance(place.output("fully_train"), row.at("trial"))["flops"],
              performance(place.output("nas"), row.at("trial"))["flops"]);
  }
}

TEST_F(Pruning, RefitsAfterMasksAndLosesNothingByDoubling) {
  const double whole = performance(trained("type: Mlp, hidden: [32, 128]"))["accuracy"].as_double();
  ASSERT_TRUE(succeeded(place.run(step("type: SearchPipeStep", R"(trainer: {with_train: false},
      search_algorithm: {type: GridSearch}, search_space: {hyperparameters: [
        {key: network._arch_params.double_channels.hidden.1.out_features, type: CATEGORY, range: [0, 1, 2]}]})",
                                       "type: Mlp, hidden: [32, 128]"))));
  const std::vector<CsvRow> rows = place.trials("prune");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_NEAR(std::stod(rows[0].at("accuracy")), whole, 1e-6);
  EXPECT_NEAR(std::stod(rows[1].at("accuracy")), whole, 0.06);
  EXPECT_NEAR(std::stod(rows[2].at("accuracy")), whole, 1e-6);
}

}  // namespace
}  // namespace vega::test
