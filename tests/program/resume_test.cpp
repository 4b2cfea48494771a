#include <csignal>
#include <thread>

#include "tests/program/pipelines.hpp"
#include "vega/files.hpp"
#include "vega/rng.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

const Words kResume = {"--resume"};

std::uintmax_t size_of_journal(const Workplace& place, const std::string& id) {
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(place.task(id) / "journal.jsonl", absent);
  return absent ? 0 : size;
}

/// Kills the task again and again, each time after a random part of the work, until it ends by itself.
int finish_despite_kills(const Workplace& place, const std::string& id, std::uintmax_t stride, Rng rng) {
  for (int kills = 0;; ++kills) {
    Process run = place.start(Words{"config.yaml", "-t", id} + (kills == 0 ? Words{} : kResume));
    const std::uintmax_t mark = size_of_journal(place, id) + 1 + rng.below(static_cast<std::int64_t>(stride));
    while (run.running() && size_of_journal(place, id) < mark)
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    std::this_thread::sleep_for(std::chrono::microseconds(rng.below(3000)));
    run.signal(SIGKILL);
    const Outcome outcome = run.wait();
    if (outcome.status == 128 + SIGKILL) continue;
    EXPECT_TRUE(succeeded(outcome));
    return kills;
  }
}

/// VEGA_TEST_KILLS asks for more.
TEST(Resume, KillsAtRandomMomentsChangeNoTrialAndNoBit) {
  const Workplace place;
  std::string config = kMainJob + R"(refit: {pipe_step: RefitPipeStep}
score: {pipe_step: BenchmarkPipeStep, evaluator: {type: HostEvaluator}}
int8: {pipe_step: QuantizePipeStep}
export: {pipe_step: ExportPipeStep}
)";
  const std::string steps = "prune, train";
  config.replace(config.find(steps), steps.size(), "refit, prune, train, score, int8, export");
  ASSERT_TRUE(succeeded(place.run(config, {}, "whole")));
  const auto shipped = [&](const std::string& id) {
    return read_file(place.output("model", id) / "model.onnx");
  };
  const char* asked = std::getenv("VEGA_TEST_KILLS");
  for (int seed = 0, kills = 0; kills < (asked != nullptr ? std::stoi(asked) : 20); ++seed) {
    const std::string id = fmt::format("killed{}", seed);
    kills += finish_despite_kills(place, id, size_of_journal(place, "whole") / 8, Rng(seed));
    ASSERT_TRUE(same_results(place, {"search", "refit", "prune", "train", "score"}, id, "whole"))
        << "seed " << seed;
    ASSERT_TRUE(shipped(id) == shipped("whole")) << "seed " << seed;
    ASSERT_EQ(place.events("epoch", id).size(), place.events("epoch", "whole").size()) << "seed " << seed;
  }
}

TEST(Resume, AGroupedSearchIsBitIdenticalToo) {
  const Workplace place;
  place.write("config.yaml",
              "general: {workers: 1}\n" + std::string(kSearch).replace(kSearch.find("6}}"), 1, "30"));
  ASSERT_TRUE(succeeded(place.vega({"config.yaml", "-t", "whole"})));
  ASSERT_GT(place.events("turn", "whole").at(0)["trials"].as_list().size(), 1);
  for (int seed = 0, kills = 0; kills < 8; ++seed) {
    const std::string id = fmt::format("killed{}", seed);
    kills += finish_despite_kills(place, id, size_of_journal(place, "whole") / 4, Rng(seed));
    ASSERT_TRUE(same_results(place, {"search"}, id, "whole")) << "seed " << seed;
  }
}

TEST(Resume, AFinishedTaskTrainsNothingMore) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob)));
  const std::size_t turns = place.events("turn").size();
  EXPECT_TRUE(succeeded(place.vega({"config.yaml", "--resume"})));
  EXPECT_EQ(place.events("run").size(), 2);
  EXPECT_EQ(place.events("turn").size(), turns);
}

TEST(Resume, RaisedEpochsContinueTheTraining) {
  const Workplace place;
  const Words longer = {"-es", "7"};
  ASSERT_TRUE(succeeded(place.run(kTraining, longer, "whole")));
  ASSERT_TRUE(succeeded(place.run(kTraining)));
  ASSERT_TRUE(succeeded(place.run(kTraining, kResume + longer)));
  EXPECT_EQ(place.events("epoch").size(), 7);
  EXPECT_TRUE(same_results(place, {"train"}, "t", "whole"));
}

TEST(Resume, CheckpointPathGoesOnWithOptimizerAndSchedule) {
  const Workplace place;
  const Words longer = {"-es", "7", "--set", "train.trainer.with_valid=false"};
  ASSERT_TRUE(succeeded(place.run(kTraining, longer, "whole")));
  ASSERT_TRUE(succeeded(place.run(kTraining, {}, "first")));
  const Words from = {"--set", "train.trainer.checkpoint_path=tasks/first/workers/train/0"};
  ASSERT_TRUE(succeeded(place.run(kTraining, longer + from)));
  EXPECT_EQ(place.events("epoch").size(), 3);
  EXPECT_TRUE(weights_of(place, "train") == weights_of(place, "train", "whole"));
}

TEST(Resume, AMovedTaskResumes) {
  const Workplace place;
  const Words longer = {"--set", "train.trainer.epochs=12"};
  ASSERT_TRUE(succeeded(place.run(kMainJob)));
  fs::create_directory(place / "elsewhere");
  fs::rename(place.task(), place / "elsewhere/moved");
  const Words moved = {"--set", "general.task.local_base_path=elsewhere"};
  ASSERT_TRUE(succeeded(place.run(kMainJob, kResume + moved + longer, "moved")));
  EXPECT_EQ(read_csv(place / "elsewhere/moved/output/train/trials.csv").at(0).at("epochs"), "12");
}

TEST(Resume, AnUnknownOrRunningTaskIsRefused) {
  const Workplace place;
  EXPECT_TRUE(ended_with(place.run(kTraining, kResume), 2, {"no task 't'"}));
  EXPECT_TRUE(ended_with(place.vega({"config.yaml", "--resume"}), 2, {"no task"}));
  const Words hanging = Words{"config.yaml", "-t", "t"} + trouble("train", "action: hang, once: began");
  const Process run = place.start(hanging);
  ASSERT_TRUE(eventually([&] { return fs::exists(place / "began"); }));
  EXPECT_TRUE(ended_with(place.vega(hanging + kResume), 2, {"another vega is running"}));
}

TEST(Resume, AChangedStepIsRefusedUntilItIsRestarted) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob)));
  const Words edited = {"--set", "prune.pipe_step.keep_flops=0.3"};
  EXPECT_TRUE(ended_with(place.run(kMainJob, kResume + edited), 2,
                         {"pipe_step.keep_flops was 0.5 and is now 0.3", "--restart prune"}));
  EXPECT_TRUE(succeeded(place.run(kMainJob, kResume + Words{"--set", "general.workers=2"})));

  const Weights replaced = weights_of(place, "train");
  const std::size_t trials = place.events("trial").size();
  ASSERT_TRUE(succeeded(place.run(kMainJob, kResume + edited + Words{"--restart", "prune"})));
  EXPECT_EQ(place.events("trial").size(), trials + 2);
  ASSERT_TRUE(succeeded(place.run(kMainJob, edited, "fresh")));
  EXPECT_TRUE(same_results(place, {"search", "prune", "train"}, "t", "fresh"));

  int kept = 0;
  for (const fs::path& file : fs::recursive_directory_iterator(place.task() / "replaced"))
    kept += file.extension() == ".safetensors" && read_safetensors(file).tensors == replaced ? 1 : 0;
  EXPECT_GE(kept, 1);
}

TEST(Resume, ChangedDataIsRefused) {
  const Workplace place;
  fs::copy(source_folder() / "data/fashion-mnist", place / "data");
  std::string config = kTraining;
  const std::size_t from = config.find("type: Synthetic");
  config.replace(from, config.find("\n  model:") - from,
                 "type: FashionMnist\n    common: {data_path: data, limit: 100}");
  ASSERT_TRUE(succeeded(place.run(config)));
  for (const std::string kind : {"images-idx3-ubyte.gz", "labels-idx1-ubyte.gz"}) {
    fs::copy_file(place / "data" / ("t10k-" + kind), place / "data" / ("train-" + kind),
                  fs::copy_options::overwrite_existing);
  }
  EXPECT_TRUE(ended_with(place.run(config, kResume), 2, {"the data has changed", "--restart train"}));
}

TEST(Resume, AFailedStepCanBeMended) {
  const Workplace place;
  EXPECT_TRUE(ended_with(place.run(kMainJob, trouble("train", "action: throw")), 1, {"trouble in"}));
  ASSERT_TRUE(succeeded(place.run(kMainJob, kResume)));
  ASSERT_TRUE(succeeded(place.run(kMainJob, {}, "whole")));
  EXPECT_TRUE(same_results(place, {"search", "prune", "train"}, "t", "whole"));
  EXPECT_EQ(place.events("epoch").size(), place.events("epoch", "whole").size());
}

}  // namespace
}  // namespace vega::test
