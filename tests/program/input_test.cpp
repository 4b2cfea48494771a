// What is wrong with a config or a command is refused before any work.

#include "tests/program/pipelines.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

struct Mistake {
  std::string name;
  std::string right;
  std::string wrong;
  /// Beside the file and the line.
  Words message;
};

class Mistakes : public testing::TestWithParam<Mistake> {};
INSTANTIATE_TEST_SUITE_P(
    Config, Mistakes,
    testing::ValuesIn(std::vector<Mistake>{
        {"MisspeltKey", "epochs: 10", "epocs: 10", {"train.trainer.epocs", "did you mean 'epochs'"}},
        {"MisspeltGeneralKey", "workers: 1", "wokers: 1", {"general.wokers", "did you mean 'workers'"}},
        {"MisspeltSection", "  evaluator:", "  evalutor:", {"train.evalutor", "did you mean 'evaluator'"}},
        {"RepeatedKey", "ranks: 2", "ranks: 2, ranks: 3", {"train.pipe_step.ranks", "repeated"}},
        {"WrongType", "ranks: 2", "ranks: two", {"train.pipe_step.ranks", "two"}},
        {"OutOfRange", "keep_flops: 0.5", "keep_flops: 50", {"prune.pipe_step.keep_flops", "50"}},
        {"ImpossibleRange", "[1e-3, 1e-1]", "[1e-1, 1e-3]", {"trainer.optimizer.params.lr"}},
        {"LogarithmOfZero", "[1e-3, 1e-1]", "[0, 1e-1]", {"trainer.optimizer.params.lr"}},
        {"MisspeltSearchedKey", "params.lr,", "params.lrr,", {"params.lrr", "did you mean 'lr'"}},
        {"IllegalSearchedValue", "[12, 16, 24]", "[12, -16, 24]", {"network.conv.C_out", "-16"}},
        {"UnknownAlgorithm", "type: BOHB", "type: BOHP", {"search_algorithm.type", "did you mean 'BOHB'"}},
        {"UnknownStepType", "TrainPipeStep", "TrainPipStep", {"did you mean 'TrainPipeStep'"}},
        {"UnknownStep", "prune, train]", "prune, trian]", {"pipeline", "did you mean 'train'"}},
        {"UnknownReference", "{ref: search.trainer, epochs: 10}", "{ref: search.traner}", {"'trainer'"}},
        {"MissingFile", "epochs: 10", "checkpoint_path: absent", {"train.trainer.checkpoint_path", "absent"}},
        {"MissingPlugin", "workers: 1", "plugins: [absent.so]", {"general.plugins", "absent.so"}},
        {"AbsentDevice", "workers: 1", "device_category: NPU", {"general.device_category", "NPU"}},
    }),
    [](const auto& info) { return info.param.name; });

TEST_P(Mistakes, AreNamedWithTheirLineAndLeaveNothingBehind) {
  const Mistake& mistake = GetParam();
  const std::size_t at = kMainJob.find(mistake.right);
  ASSERT_NE(at, std::string::npos);
  const std::string line =
      fmt::format("config.yaml:{}:", 1 + std::ranges::count(kMainJob.substr(0, at), '\n'));
  const Workplace place;
  const Outcome outcome = place.run(std::string(kMainJob).replace(at, mistake.right.size(), mistake.wrong));
  EXPECT_TRUE(ended_with(outcome, 2, Words{line} + mistake.message));
  EXPECT_FALSE(std::filesystem::exists(place / "tasks"));
}

TEST(Input, MissingDataIsFoundBeforeAnEarlierStepRuns) {
  const Workplace place;
  const Words late = {"--set", "train.dataset={type: Mnist, common: {data_path: nowhere}}"};
  EXPECT_TRUE(ended_with(place.run(kTraining, late), 2, {"data_path", "nowhere"}));
  EXPECT_FALSE(std::filesystem::exists(place.task()));
}

TEST(Input, BadUsageExitsWith2) {
  const Workplace place;
  EXPECT_TRUE(ended_with(place.vega({}), 2, {"CONFIG"}));
  EXPECT_TRUE(ended_with(place.vega({"absent.yaml"}), 2, {"absent.yaml"}));
  EXPECT_TRUE(ended_with(place.run(kTraining, {"--nonsense"}), 2, {"--nonsense"}));
  EXPECT_TRUE(ended_with(place.run(kTraining, {"--set", "epochs"}), 2, {"KEY=VALUE"}));
  EXPECT_TRUE(ended_with(place.run(kTraining, {"--set", "trian.trainer.epochs=1"}), 2, {"'train'"}));
  EXPECT_TRUE(ended_with(place.run(""), 2, {"config.yaml", "empty"}));
}

TEST(Input, AnExistingTaskIsNeverOverwritten) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kTraining)));
  const std::string journal = read_file(place.task() / "journal.jsonl");
  EXPECT_TRUE(ended_with(place.run(kTraining), 2, {"exists", "--resume"}));
  EXPECT_EQ(read_file(place.task() / "journal.jsonl"), journal);

  place.write("tasks/other/notes.txt", "mine");
  EXPECT_TRUE(ended_with(place.run(kTraining, {}, "other"), 2, {"exists"}));
  EXPECT_EQ(read_file(place / "tasks/other/notes.txt"), "mine");
}

TEST(Input, ADryRunPrintsThePlanAndWritesNothing) {
  const Workplace place;
  const Outcome outcome = place.run(kMainJob, {"--dry-run"});
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out, testing::ContainsRegex(R"(search \(SearchPipeStep\): at most [0-9]+ trials)"));
  EXPECT_THAT(outcome.out, HasSubstr("train (TrainPipeStep): 1 trial, 10 epochs"));
  EXPECT_FALSE(std::filesystem::exists(place / "tasks"));
}

TEST(Input, OverlaysAndVegasFlagsChangeTheConfig) {
  const Workplace place;
  place.write("more.yaml", "train: {trainer: {epochs: 7}}");
  EXPECT_THAT(place.run(kTraining, {"more.yaml", "--dry-run"}).out, HasSubstr("7 epochs"));
  EXPECT_THAT(place.run(kTraining, {"more.yaml", "-es", "9", "-d", "CPU", "--dry-run"}).out,
              HasSubstr("9 epochs"));
  EXPECT_TRUE(ended_with(place.run(kTraining, {"-bs", "0"}), 2, {"--batch_size"}));
}

TEST(Input, ListShowsClassesAndTheirParameters) {
  const Workplace place;
  EXPECT_THAT(place.vega({"list"}).out, HasSubstr("PrunePipeStep"));
  EXPECT_THAT(place.vega({"list", "optimizer", "SGD"}).out, HasSubstr("momentum (float; default 0"));
  EXPECT_TRUE(ended_with(place.vega({"list", "optimiser"}), 2, {"did you mean 'optimizer'"}));
}

}  // namespace
}  // namespace vega::test
