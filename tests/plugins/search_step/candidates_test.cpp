#include "tests/plugins/search_step/searches.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;

using Candidates = SearchTest;
const std::string kRate = "trainer.optimizer.params.lr";

TEST_F(Candidates, InitialOnesComeFirstAndThenTheConfigsOwn) {
  ASSERT_TRUE(
      succeeded(search_network("s: {search_algorithm: {policy: {num_sample: 4}, initial: [{trainer: "
                               "{optimizer.params.lr: 0.05}}]}}")));
  EXPECT_THAT(column(kRate), ElementsAre("0.05", "0.01", testing::_, testing::_));
  EXPECT_THAT(column("status"), Contains("finished"));
  EXPECT_TRUE(ended_with(search_network("s: {search_algorithm: {initial: [{" + kRate + ": 7}]}}", {}, "bad"),
                         2, {"changes.yaml:1", kRate}));
}

TEST_F(Candidates, ObeyConditionsOnASearchedClass) {
  ASSERT_TRUE(succeeded(search_network(R"(
s:
  search_space:
    hyperparameters:
      - {key: trainer.optimizer.type, type: CATEGORY, range: [Adam, SGD]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-3, 1e-1]}
      - {key: trainer.optimizer.params.momentum, type: FLOAT, range: [0.5, 0.9]}
    condition:
      - {child: trainer.optimizer.params.momentum, parent: trainer.optimizer.type, type: EQUAL, range: [SGD]}
  search_algorithm: {policy: {num_sample: 20}})")));
  EXPECT_THAT(column("trainer.optimizer.type"), testing::IsSupersetOf({"Adam", "SGD"}));
  for (const CsvRow& row : trials("s")) {
    EXPECT_EQ(row.at("trainer.optimizer.params.momentum").empty(),
              row.at("trainer.optimizer.type") == "Adam");
    EXPECT_NE(row.at("status"), "failed");
  }
}

TEST_F(Candidates, MayNameTheirDatasetAndNetwork) {
  const std::string changes = R"(
pipeline: [s, train]
s:
  dataset: {common: {shape: [1, 8, 8], limit: 64, data_path: )" +
                              (source_folder() / "data" / "fashion-mnist").string() + R"(}}
  search_space:
    hyperparameters:
      - {key: dataset.type, type: CATEGORY, range: [Synthetic, FashionMnist]}
      - {key: network.type, type: CATEGORY, range: [Mlp, SimpleCnn]}
  search_algorithm: {type: GridSearch, policy: {max_epochs: 1}}
train: {pipe_step: {type: TrainPipeStep}, dataset: {ref: s.dataset}, trainer: {ref: s.trainer, epochs: 1}})";
  ASSERT_TRUE(succeeded(search_network(changes)));
  EXPECT_THAT(column("status"), Each("finished"));
  // The two perceptrons have 64 and 784 inputs, 8 hidden units, and 4 and 10 classes.
  EXPECT_THAT(column("params"), ElementsAre("0.556", testing::_, "6.37", testing::_));
  EXPECT_EQ(result("train", "performance")["params"], result("s", "performance")["params"]);
}

TEST_F(Candidates, AMisspeltClassIsFoundBeforeAnyTraining) {
  EXPECT_TRUE(ended_with(search_network("s: {search_space: {hyperparameters: [{key: trainer.optimizer.type, "
                                        "type: CATEGORY, range: [SGD, Adan]}]}}"),
                         2, {"Adan", "trainer.optimizer.type"}));
  EXPECT_FALSE(exists(task()));
}

TEST_F(Candidates, WithSeveralObjectivesTheWinnersAreTheParetoFront) {
  for (const std::string type : {"Auto", "GA", "BOHB"}) {
    SCOPED_TRACE(type);
    fs::remove_all(task());
    ASSERT_TRUE(succeeded(search_network(R"(
s:
  search_space:
    hyperparameters:
      - {key: network.hidden, type: CATEGORY, range: [[2], [4], [8], [32]]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-3, 1e-1]}
  search_algorithm: {objective_keys: [accuracy, params], policy: {total_epochs: 48, max_epochs: 4}})",
                                         {"--set", "s.search_algorithm.type=" + type})));
    const std::vector<CsvRow> rows = trials("s");
    const auto number = [](const CsvRow& row, const char* name) { return std::stod(row.at(name)); };
    std::set<std::string> front;
    for (const CsvRow& row : rows) {
      const auto displaces = [&](const CsvRow& other) {
        const double gain = number(other, "accuracy") - number(row, "accuracy");
        const double saving = number(row, "params") - number(other, "params");
        return gain >= 0 && saving >= 0 && (gain > 0 || saving > 0 || &other < &row);
      };
      if (std::ranges::none_of(rows, displaces)) front.insert(row.at("trial"));
    }
    EXPECT_GT(front.size(), 1);
    EXPECT_EQ(winners(), front);
  }
}

TEST_F(Candidates, ThatTrainInGroupsEndAsTheyWouldAlone) {
  const std::string halving = "s: {search_algorithm: {type: SHA, policy: {num_sample: 9, max_epochs: 3}}}";
  const auto largest_group = [&](const std::string& id) {
    std::size_t most = 0;
    for (const Value& turn : events("turn", id)) most = std::max(most, turn["trials"].as_list().size());
    return most;
  };
  ASSERT_TRUE(succeeded(search_network(halving)));
  // A timeout is for one trial, so with one they run alone.
  ASSERT_TRUE(succeeded(search_network(halving, {"--set", "general.worker.timeout=1h"}, "alone")));
  EXPECT_GT(largest_group("t"), 1);
  EXPECT_EQ(largest_group("alone"), 1);
  for (const char* name : {"status", "epochs", "accuracy"}) EXPECT_EQ(column(name), column(name, "alone"));
  const std::string weights = fmt::format("model_{}.safetensors", *winners().begin());
  EXPECT_TRUE(read_file(output("s") / weights) == read_file(output("s", "alone") / weights));
}

TEST_F(Candidates, WithoutTrainingAreOnlyValidated) {
  ASSERT_TRUE(succeeded(
      search_network("s: {trainer: {with_train: false}, search_algorithm: {policy: {num_sample: 3}}}")));
  EXPECT_THAT(column("epochs"), ElementsAre("1", "1", "1"));
}

TEST_F(Candidates, PbtsScheduleIsReplayedOverALongerTraining) {
  ASSERT_TRUE(succeeded(search_network(R"(
pipeline: [s, train]
s:
  search_space: {hyperparameters: [{key: trainer.optimizer.params.lr, type: FLOAT, range: [1e-3, 1e-2]}]}
  search_algorithm: {type: PBTHpo, policy: {config_count: 2, each_epochs: 1, total_rungs: 6}}
train:
  pipe_step: {type: TrainPipeStep, load_weights: false}
  trainer: {ref: s.trainer, epochs: 12, callbacks: [PbtTrainerCallback], train_report_steps: 4})")));
  const Value stages = result("s", "hps").at_path("trainer.all_configs");
  ASSERT_GT(stages.as_list().size(), 1);
  const std::string log = read_file(task() / "logs" / fmt::format("train_worker_{}.log", *winners().begin()));
  for (const Value& stage : stages.as_list()) {
    const auto epoch = std::lround(stage["from"].as_double() * 12) + 1;
    EXPECT_THAT(log, testing::ContainsRegex(fmt::format("epoch {}, batch 4 of 4: loss [^,]*, lr {:.6g}\n",
                                                        epoch, stage["params"]["lr"].as_double())));
  }
}

class EveryAlgorithm : public SearchTest, public testing::WithParamInterface<const char*> {};

TEST_P(EveryAlgorithm, HandsOnTheWeightsThatEarnedTheBestScore) {
  ASSERT_TRUE(succeeded(search_network(R"(
general: {workers: 2}
pipeline: [s, again]
s:
  search_space: {hyperparameters: [{key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [0.01, 3], slice: 4}]}
  search_algorithm: {policy: {total_epochs: 48, max_epochs: 6}}
again: {pipe_step: {type: TrainPipeStep}, trainer: {ref: s.trainer, epochs: 0}})",
                                       {"--set", std::string("s.search_algorithm.type=") + GetParam()})));
  double best = 0;
  for (const Value& epoch : events("epoch")) best = std::max(best, epoch["metrics"]["accuracy"].as_double());
  EXPECT_EQ(result("s", "performance")["val_accuracy"], best);
  EXPECT_EQ(result("again", "performance")["val_accuracy"], best);
}

INSTANTIATE_TEST_SUITE_P(Registered, EveryAlgorithm,
                         testing::Values("Auto", "RandomSearch", "GridSearch", "BayesSearch", "SHA", "ASHA",
                                         "Hyperband", "BOHB", "BOSS", "PBT", "GA", "EvolutionAlgorithm"));

}  // namespace
}  // namespace vega::test
