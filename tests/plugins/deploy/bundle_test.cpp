// The bundle, its steps and vega predict, through the real program.

#include <algorithm>
#include <cmath>

#include "tests/support/program.hpp"
#include "vega/files.hpp"
#include "vega/predictor.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

const fs::path kData = source_folder() / "data" / "fashion-mnist";
const fs::path kTestImages = kData / "t10k-images-idx3-ubyte.gz";

/// Trains a small CNN for an epoch; `later` describes the other `steps`.
std::string pipeline(const std::string& steps = "train", const std::string& later = "") {
  return fmt::format(R"(
pipeline: [{}]
train:
  pipe_step: {{type: TrainPipeStep}}
  dataset:
    type: FashionMnist
    common: {{data_path: {}, limit: 1500, transforms: [RandomHorizontalFlip, ToTensor, {{type: Normalize, mean: 0.3, std: 0.4}}]}}
  model:
    model_desc:
      modules: [stem, body, flat, head]
      stem: {{type: ConvBnRelu, C_out: 8, kernel_size: 4, stride: 2, padding: 1}}
      body: {{type: ConvBnRelu, C_out: 16, kernel_size: 3, stride: 2, padding: 1}}
      flat: {{type: Flatten}}
      head: {{type: Linear}}
  trainer: {{epochs: 1, optimizer: {{type: Adam, params: {{lr: 0.01}}}}}}
  evaluator: {{type: HostEvaluator}}
{})",
                     steps, kData.string(), later);
}

std::map<std::string, std::string> checksums(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const fs::path& file : fs::directory_iterator(folder))
    files[file.filename()] = checksum(read_file(file));
  return files;
}

Value json(const fs::path& file) { return parse_json(read_file(file)); }

class Deploy : public testing::Test {
 protected:
  [[nodiscard]] Value performance(const std::string& step) const {
    return json(here.output(step) / "performance_0.json");
  }

  /// Of `vega predict` on the raw test images.
  [[nodiscard]] double accuracy(const fs::path& model, Words more = {}) const {
    more.insert(more.begin(), {"predict", model, kTestImages, "-o", "out.csv"});
    EXPECT_TRUE(succeeded(here.vega(more)));
    constexpr std::size_t kHeader = 8;
    const std::string labels =
        Process({"/bin/gzip", "-dc", kData / "t10k-labels-idx1-ubyte.gz"}, here.path()).wait().out;
    const Value names = json(here.path() / (fs::exists(here.path() / model / "output") ? bundle : model) /
                             "labels.json")["labels"];
    const std::vector<CsvRow> rows = read_csv(here / "out.csv");
    EXPECT_EQ(rows.size(), labels.size() - kHeader);
    double right = 0;
    for (std::size_t i = 0; i < rows.size(); ++i)
      right += Value(rows[i].at("prediction")) == names.as_list().at(labels.at(kHeader + i)) ? 1 : 0;
    return right / rows.size();
  }

  Workplace here;
  fs::path bundle = here.output("model");
};

TEST_F(Deploy, AMovedBundleReproducesTheTestScore) {
  ASSERT_TRUE(succeeded(here.run(pipeline())));
  const double expected = performance("train")["test_accuracy"].as_double();
  ASSERT_GT(expected, 0.6);
  EXPECT_DOUBLE_EQ(accuracy(here.task()), expected);
  fs::rename(bundle, here / "moved");
  fs::remove_all(here.task());
  EXPECT_DOUBLE_EQ(accuracy("moved", {"--backend", "onnx", "--batch-size", "37"}), expected);
  EXPECT_DOUBLE_EQ(accuracy("moved", {"--backend", "native", "--threads", "1", "--batch-size", "1"}),
                   expected);
  double sum = 0;
  const CsvRow row = read_csv(here / "out.csv").at(5);
  for (const auto& [column, cell] : row) sum += column.starts_with("probability_") ? std::stod(cell) : 0;
  EXPECT_NEAR(sum, 1, 1e-6);
}

TEST_F(Deploy, TheApiTakesBatchesOfAnySizeAndChecksThem) {
  ASSERT_TRUE(succeeded(here.run(pipeline())));
  const Weights samples = read_safetensors(bundle / "samples.safetensors").tensors;
  const Predictor predictor(bundle, {.batch_size = 2});
  Batch batch{3, {samples.at(predictor.signature().inputs[0].name)}};
  EXPECT_THAT(input_error([&] { static_cast<void>(predictor.predict(batch)); }),
              HasSubstr("floats of 3x28x28x1"));
  batch.inputs[0].shape = {3, 28, 28, 1};
  const Predicted rows = predictor.predict(batch);
  const std::span<const float> last = samples.at("output").as<float>().last(10);
  ASSERT_EQ(rows.values.size(), 30);
  EXPECT_EQ(rows.classes.at(2), std::ranges::max_element(last) - last.begin());
  EXPECT_NEAR(std::log(rows.values[20] / rows.values[21]), last[0] - last[1], 1e-4);
}

TEST_F(Deploy, ADamagedOrNewerBundleIsRefused) {
  ASSERT_TRUE(succeeded(here.run(pipeline())));
  const auto predict = [&] { return here.vega({"predict", bundle, kTestImages, "-o", "out.csv"}); };
  for (const auto& [name, sum] : checksums(bundle)) {
    const std::string sound = read_file(bundle / name);
    write_file(bundle / name, sound.substr(0, sound.size() / 2));
    EXPECT_TRUE(ended_with(predict(), 2, {"is damaged", name}));
    fs::remove(bundle / name);
    EXPECT_TRUE(ended_with(predict(), 2, {name}));
    write_file(bundle / name, sound);
  }
  const Value manifest = json(bundle / "manifest.json");
  const auto with = [&](const char* key, const Value& value) {
    write_file(bundle / "manifest.json", to_json(Value(manifest).set(key, value)));
    return predict();
  };
  EXPECT_TRUE(ended_with(with("version", 2), 2, {"newer vega"}));
  EXPECT_TRUE(ended_with(with("files", yaml("{../config.yaml: x}")), 2, {"outside"}));
  EXPECT_TRUE(ended_with(with("plugins", yaml("[{kind: operation, class: Gate, library: gate.so}]")), 2,
                         {"'Gate'", "gate.so", "--plugin"}));
  EXPECT_FALSE(fs::exists(here / "out.csv"));
}

TEST_F(Deploy, ExportChoosesFormatsAndARestartGivesTheSameFiles) {
  const std::string config = pipeline("train, ship", R"(
ship:
  pipe_step: {type: ExportPipeStep, formats: [torchscript, onnx], opset: 13, archive: true})");
  ASSERT_TRUE(succeeded(here.run(config)));
  const auto files = checksums(bundle);
  const std::string archive = read_file(here.output("model.tar.gz"));
  EXPECT_TRUE(files.contains("model.pt") && files.contains("model.onnx") &&
              !files.contains("model.safetensors"));
  ASSERT_TRUE(succeeded(Process({"/bin/tar", "-xzf", here.output("model.tar.gz")}, here.path()).wait()));
  EXPECT_EQ(checksums(here / "model"), files);
  EXPECT_DOUBLE_EQ(accuracy("model"), performance("train")["test_accuracy"].as_double());
  EXPECT_TRUE(ended_with(here.vega({"predict", "model", kTestImages, "--backend", "torchscript"}), 2,
                         {"runs no code"}));

  ASSERT_TRUE(succeeded(here.run(config, {"--resume", "--restart", "train"})));
  EXPECT_EQ(checksums(bundle), files);
  EXPECT_TRUE(read_file(here.output("model.tar.gz")) == archive);
}

TEST_F(Deploy, AResumeWritesALostBundleAgain) {
  ASSERT_TRUE(succeeded(here.run(pipeline())));
  const auto files = checksums(bundle);
  fs::remove_all(bundle);
  ASSERT_TRUE(succeeded(here.run(pipeline(), {"--resume"})));
  EXPECT_EQ(checksums(bundle), files);
}

TEST_F(Deploy, Int8IsWhatWasScoredAndWhatIsShipped) {
  ASSERT_TRUE(succeeded(here.run(pipeline("train, int8, ship", R"(
int8:
  pipe_step: {type: QuantizePipeStep, max_loss: 0.05}
  evaluator: {type: HostEvaluator}
ship:
  pipe_step: {type: ExportPipeStep})"))));
  const Value scores = performance("int8");
  EXPECT_EQ(scores["int8_layers"], Value(3));
  EXPECT_EQ(scores["float_test_accuracy"], performance("train")["test_accuracy"]);
  EXPECT_NEAR(scores["test_accuracy"].as_double(), scores["float_test_accuracy"].as_double(), 0.01);
  EXPECT_LT(scores["onnx_bytes"].as_double(), 0.33 * scores["float_onnx_bytes"].as_double());
  EXPECT_TRUE(read_file(bundle / "model.onnx") == read_file(here.output("int8") / "model_0.onnx"));
  EXPECT_DOUBLE_EQ(accuracy(bundle), scores["test_accuracy"].as_double());
  EXPECT_DOUBLE_EQ(accuracy(bundle, {"--backend", "native"}), scores["float_test_accuracy"].as_double());
}

TEST_F(Deploy, ALayerThatInt8RuinsStaysInFloat) {
  const std::string data = "{type: Synthetic, common: {shape: [8], classes: 4}}";
  ASSERT_TRUE(succeeded(here.run(fmt::format(R"(
pipeline: [train]
train:
  pipe_step: {{type: TrainPipeStep}}
  dataset: {}
  model: {{model_desc: {{type: Mlp, hidden: [16, 16]}}}}
  trainer: {{epochs: 5, optimizer: {{type: Adam, params: {{lr: 0.01}}}}}})",
                                             data))));
  // One unit becomes very loud, and the next layer ignores it. In int8 it leaves no steps for the others.
  TensorFile file = read_safetensors(bundle / "model.safetensors");
  for (float& value : file.tensors.at("hidden.1.weight").as<float>().first(16)) value = 0;
  file.tensors.at("hidden.1.bias").as<float>()[0] = 1e4;
  for (int row = 0; row < 4; ++row) file.tensors.at("head.weight").as<float>()[row * 16] = 0;
  write_safetensors(here / "loud.safetensors", file);

  const std::string config = fmt::format(R"(
pipeline: [int8]
int8:
  pipe_step: {{type: QuantizePipeStep, max_loss: 0.02}}
  dataset: {}
  model: {{model_desc_file: {}, pretrained_model_file: ./loud.safetensors}})",
                                         data, (bundle / "description.json").string());
  ASSERT_TRUE(succeeded(here.run(config, {"--set", "int8.pipe_step.max_loss=1"}, "ruined")));
  const Value ruined = json(here.output("int8", "ruined") / "performance_0.json");
  EXPECT_LT(ruined["val_accuracy"].as_double(), 0.9 * ruined["float_accuracy"].as_double());
  EXPECT_NEAR(here.events("diagnosis", "ruined").at(0)["scores"].as_list()[0]["model"].as_double(),
              ruined["val_accuracy"].as_double(), 1e-9)
      << "the report must show the int8 model's errors";

  ASSERT_TRUE(ended_with(here.run(config, {"--set", "general.time_limit=0.001s"}, "q"), 1,
                         {"time_limit left no time"}));
  const Outcome outcome = here.run(config, {"--resume"}, "q");
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out, HasSubstr("these layers stay in float: hidden.1, head\n"));
  const Value scores = json(here.output("int8", "q") / "performance_0.json");
  EXPECT_GE(scores["val_accuracy"].as_double(), 0.98 * scores["float_accuracy"].as_double());
}

TEST_F(Deploy, AnOnnxFileIsPrunedAndGetsANewHead) {
  ASSERT_TRUE(succeeded(here.run(pipeline())));
  const auto config = [&](const char* head) {
    return fmt::format(R"(
pipeline: [tune, prune]
tune:
  pipe_step: {{type: TrainPipeStep}}
  dataset: {{type: Synthetic, common: {{shape: [1, 28, 28], classes: 3, train_size: 256, val_size: 64}}}}
  model: {{onnx_file: {}{}}}
  trainer: {{epochs: 2, optimizer: {{type: Adam, params: {{lr: 0.003}}}}}}
prune:
  pipe_step: {{type: PrunePipeStep, keep_flops: 0.6}}
  trainer: {{ref: tune.trainer}})",
                       (bundle / "model.onnx").string(), head);
  };
  EXPECT_TRUE(
      ended_with(here.run(config(""), {}, "u"), 2, {"onnx_file", "gives 10", "needs 3", "'head: head'"}));
  ASSERT_TRUE(succeeded(here.run(config(", head: head"), {}, "u")));
  EXPECT_GT(json(here.output("prune", "u") / "performance_0.json")["val_accuracy"].as_double(), 0.6);
  EXPECT_THAT(json(here.output("model", "u") / "manifest.json")["outputs"].as_list().at(0)["shape"].as_list(),
              ElementsAre(Value("batch"), Value(3)));
}

TEST_F(Deploy, APluginsOperationLeavesOnlyTheNativeFormat) {
  const std::string ship = "ship: {pipe_step: {type: ExportPipeStep, formats: [onnx]}}";
  const auto with_gate = [](std::string config) {
    const std::size_t start = config.find("body: {");
    return config.replace(start, config.find('\n', start) - start, "body: {type: NoisyGate}");
  };
  const Words plugin = {"--plugin", NOISY_GATE};
  EXPECT_TRUE(
      ended_with(here.run(with_gate(pipeline("train, ship", ship)), plugin), 2, {"formats", "NoisyGate"}));
  EXPECT_TRUE(ended_with(here.run(with_gate(pipeline()), {"--plugin", NOISY_GATE, "--dry-run"}), 0,
                         {"no model.onnx"}));
  ASSERT_TRUE(succeeded(here.run(with_gate(pipeline()), plugin)));
  EXPECT_FALSE(fs::exists(bundle / "model.onnx"));
  EXPECT_TRUE(ended_with(here.vega({"predict", bundle, kTestImages}), 2, {"NoisyGate", "noisy_gate.so"}));
  EXPECT_DOUBLE_EQ(accuracy(bundle, plugin), performance("train")["test_accuracy"].as_double());
}

TEST_F(Deploy, ASearchShipsItsBestModelWithItsSearchedPreprocessing) {
  ASSERT_TRUE(succeeded(here.run(pipeline() + R"(
  search_space:
    hyperparameters:
      - {key: network.body.C_out, type: CATEGORY, range: [1, 16]}
      - {key: dataset.transforms, type: CATEGORY, range: [[ToTensor, {type: Normalize, mean: 0.5, std: 0.2}]]}
  search_algorithm: {type: GridSearch, objective_keys: [accuracy, params]})",
                                 {"--set", "train.pipe_step.type=SearchPipeStep"})));
  const std::vector<CsvRow> trials = here.trials("train");
  ASSERT_EQ(read_csv(here.output("train") / "output.csv").size(), 2);
  const CsvRow best =
      std::ranges::max(trials, {}, [](const CsvRow& row) { return std::stod(row.at("accuracy")); });
  EXPECT_NEAR(accuracy(bundle), std::stod(best.at("test_accuracy")), 1e-9);
}

TEST_F(Deploy, MistakesAreFoundBeforeTheRun) {
  const auto refused = [&](const std::string& steps, const std::string& later, const Words& phrases) {
    EXPECT_TRUE(ended_with(here.run(pipeline(steps, later)), 2, phrases));
    EXPECT_FALSE(fs::exists(here.task()));
  };
  refused("ship, train", "ship: {pipe_step: {type: ExportPipeStep}}", {"needs a trained model"});
  refused("train, ship", "ship: {pipe_step: {type: ExportPipeStep, formats: [onxx]}}", {"onnx"});
  refused("train, ship", "ship: {pipe_step: {type: ExportPipeStep, opset: 9}}", {"opset", "13"});
  refused("train, model", "model: {pipe_step: {type: ExportPipeStep}}", {"output/model"});
}

}  // namespace
}  // namespace vega::test
