// Whole runs, and what they leave in the task folder.

#include <fstream>

#include "tests/program/pipelines.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::int64_t count_values(const Weights& weights) {
  std::int64_t count = 0;
  for (const auto& [name, tensor] : weights) {
    if (name.ends_with("weight") || name.ends_with("bias")) count += element_count(tensor.shape);
  }
  return count;
}

TEST(MainJob, SearchesPrunesAndTrainsTheWinner) {
  const Workplace place;
  const Outcome outcome = place.run(kMainJob, {"--set", "general.workers=2"});
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_EQ(outcome.err, "");

  int epochs = 0;
  double best = 0;
  for (const CsvRow& trial : place.trials("search")) {
    epochs += std::stoi(trial.at("epochs"));
    best = std::max(best, std::stod(trial.at("accuracy")));
  }
  EXPECT_LE(epochs, 40);
  const Value searched = performance_of(place, "search");
  EXPECT_DOUBLE_EQ(searched["accuracy"].as_double(), best);

  const Value trained = performance_of(place, "train");
  EXPECT_LE(trained["flops"].as_double(), searched["flops"].as_double() / 2);
  EXPECT_NEAR(trained["params"].as_double() * 1000, count_values(weights_of(place, "train")), 1e-6);
  EXPECT_EQ(trained["accuracy"], trained["test_accuracy"]);
  EXPECT_GT(trained["accuracy"].as_double(), 0.8);
  const std::string rate = "trainer.optimizer.params.lr";
  const CsvRow last = place.trials("train").at(0);
  EXPECT_EQ(last.at(rate), place.trials("search").at(std::stoi(last.at("trial"))).at(rate));

  for (const char* file : {"desc_{}.json", "hps_{}.json", "model_{}.pth", "output.csv", "../reports.json",
                           "../config.yaml", "../../logs/pipeline.log"}) {
    EXPECT_TRUE(fs::exists(place.output("train") / fmt::format(fmt::runtime(file), last.at("trial"))))
        << file;
  }
  EXPECT_THAT(outcome.out, HasSubstr("model: " + (place.task() / "output").string()));
}

TEST(MainJob, TheTestSplitSteersNothing) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob)));
  ASSERT_TRUE(succeeded(place.run(kMainJob, {"--set", "search.dataset.common.test_size=7"}, "other")));
  EXPECT_TRUE(same_results(place, {"search", "prune"}, "t", "other"));
  EXPECT_TRUE(weights_of(place, "train") == weights_of(place, "train", "other"));
}

TEST(MainJob, TheSavedConfigRunsAgainToTheSameEnd) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob)));
  ASSERT_TRUE(succeeded(place.vega({place.task() / "output/config.yaml", "-t", "again"})));
  EXPECT_TRUE(same_results(place, {"search", "prune", "train"}, "t", "again"));
  ASSERT_TRUE(succeeded(place.run(kMainJob, {"--set", "general.seed=1"}, "seeded")));
  EXPECT_FALSE(same_results(place, {"search"}, "t", "seeded"));
}

TEST(MainJob, APrunedModelCanBePrunedAgainInAnotherTask) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob)));
  const Words again = {"--set", "pipeline=[prune]", "--set",
                       "prune.pipe_step.models_folder=" + place.output("train").string()};
  ASSERT_TRUE(succeeded(place.run(kMainJob, again, "again")));
  EXPECT_LE(performance_of(place, "prune", "again")["flops"].as_double(),
            performance_of(place, "train")["flops"].as_double() / 2);
}

TEST(MainJob, TheProgramItselfLoadsOnlyWhatItNeeds) {
  const Workplace place;
  place.write("config.yaml", kTraining);
  Process run = place.start(Words{"config.yaml", "-t", "t", "--set", "train.trainer.engine=Torch"} +
                            trouble("train", "action: hang, once: began"));
  ASSERT_TRUE(eventually([&] { return fs::exists(place / "began"); }));
  const auto libraries = [](pid_t process) {
    std::ifstream maps(fmt::format("/proc/{}/maps", process));
    return std::string(std::istreambuf_iterator(maps), {});
  };
  EXPECT_THAT(libraries(descendants(run.id()).at(0)), HasSubstr("libtorch"));
  EXPECT_THAT(libraries(run.id()), testing::Not(HasSubstr("libtorch")));
  EXPECT_THAT(libraries(run.id()), testing::Not(HasSubstr("libmpi")));
}

TEST(Handover, AnExportDoesNotChooseAmongTheModelsOfATaskWithALongerName) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kTraining, {}, "t2")));
  const fs::path folder = place.output("train", "t2");
  fs::copy_file(folder / "desc_0.json", folder / "desc_1.json");
  fs::copy_file(folder / "model_0.safetensors", folder / "model_1.safetensors");
  const std::string exporting =
      "export: {dataset: {ref: train.dataset}, pipe_step: {type: ExportPipeStep, models_folder: "
      "./tasks/t2/output/train}}";
  EXPECT_TRUE(
      ended_with(place.run(kTraining + exporting, {"--set", "pipeline=[export]"}), 2, {"holds 2 models"}));
}

TEST(Handover, ARefitTakesWhatItsSearchReadFromAFolder) {
  const Workplace place;
  place.write("chosen/hps_0.json", R"({"trainer": {"grad_clip": 0.5}})");
  ASSERT_TRUE(succeeded(
      place.run(kSearch + "refit: {pipe_step: RefitPipeStep}",
                {"--set", "pipeline=[search, refit]", "--set", "search.trainer.hps_folder=chosen"})));
  EXPECT_EQ(place.events("trial").back()["sample"]["trainer.grad_clip"], Value(0.5));
}

TEST(Handover, ARestartThatFailsLeavesNoBundleOfTheReplacedModel) {
  const Workplace place;
  const std::string config = kTraining + "export: {pipe_step: {type: ExportPipeStep, archive: true}}";
  const Words steps = {"--set", "pipeline=[train, export]"};
  ASSERT_TRUE(succeeded(place.run(config, steps)));
  ASSERT_TRUE(fs::exists(place.output("model.tar.gz")));
  EXPECT_EQ(
      place.run(config, steps + Words{"--resume", "--restart", "train"} + trouble("train", "action: throw"))
          .status,
      1);
  EXPECT_FALSE(fs::exists(place.output("model")));
  EXPECT_FALSE(fs::exists(place.output("model.tar.gz")));
}

TEST(Failures, ARunInWhichEveryTrialFailsExitsWith1AndTheFirstCause) {
  const Workplace place;
  EXPECT_TRUE(ended_with(place.run(kSearch, trouble("search", "action: throw")), 1,
                         {"every trial failed", "in trial 0: trouble in 0"}));
  EXPECT_THAT(place.trials("search"), testing::Each(testing::Contains(testing::Pair("status", "failed"))));
}

TEST(Failures, ADivergedTrialCostsOnlyItselfAndIsNeverPromoted) {
  const Workplace place;
  place.write("wild.yaml", R"(search:
  search_algorithm: {type: SHA, policy: {num_sample: ~, total_epochs: 21, max_epochs: 9}}
  search_space:
    hyperparameters: [{key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-3, 1e6]}]
  trainer: {loss: MSELoss})");
  ASSERT_TRUE(ended_with(place.run(kSearch, {"wild.yaml"}), 0, {"training diverged"}));
  std::map<std::string, int> statuses;
  for (const CsvRow& trial : place.trials("search")) ++statuses[trial.at("status")];
  EXPECT_GT(statuses["failed"], 0);
  EXPECT_GT(statuses["finished"] + statuses["stopped"], 0);
  std::set<std::int64_t> dropped;
  for (const Value& event : place.events()) {
    if (event["event"] == Value("drop")) dropped.insert(event["trial"].as_int());
    EXPECT_FALSE(event["event"] == Value("promote") && dropped.contains(event["trial"].as_int()));
  }
}

}  // namespace
}  // namespace vega::test
