// Both transports pass the same tests.

#include <csignal>

#include "tests/program/pipelines.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

class Ranks : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "mpi" && factory().find("transport", "Mpi") == nullptr)
      GTEST_SKIP() << "this build has no Open MPI";
  }
  [[nodiscard]] static Words on(int ranks) {
    return {"--set", fmt::format("train.pipe_step.ranks={}", ranks), "--set",
            "general.cluster.launcher=" + GetParam()};
  }

  const Workplace place;
};
INSTANTIATE_TEST_SUITE_P(Transport, Ranks, testing::Values("local", "mpi"));

TEST_P(Ranks, MatchOneRankAtTheirJointBatchSize) {
  for (const int ranks : {2, 3}) {
    const std::string many = fmt::format("many{}", ranks);
    const std::string one = fmt::format("one{}", ranks);
    // Wide enough for the gradients to pass in several pieces.
    const Words wide = {"--set", "train.model.model_desc.hidden=[400, 400]",
                        "--set", "train.trainer.perfs_cmp_key=auc",
                        "--set", "train.trainer.metric=[accuracy, auc]"};
    ASSERT_TRUE(succeeded(place.run(kTraining, wide + on(ranks), many)));
    ASSERT_TRUE(succeeded(place.run(kTraining, wide + Words{"-bs", std::to_string(8 * ranks)}, one)));
    EXPECT_LT(largest_difference(weights_of(place, "train", many), weights_of(place, "train", one)), 1e-5);
    // 21 samples do not divide evenly, and each must count once.
    EXPECT_EQ(performance_of(place, "train", many)["val_accuracy"],
              performance_of(place, "train", one)["val_accuracy"]);
    EXPECT_EQ(place.events("turn", many).at(0)["ranks"], Value(ranks));
  }
}

TEST_P(Ranks, OneThatFailsEndsTheOthersAndIsNamed) {
  EXPECT_TRUE(ended_with(place.run(kTraining, on(2) + trouble("train", "action: throw, rank: 1")), 1,
                         {"rank 1: trouble"}));
}

TEST_P(Ranks, OneThatIsKilledCostsNoEpoch) {
  ASSERT_TRUE(succeeded(place.run(kTraining, on(2), "whole")));
  const Words killed = on(2) + trouble("train", "action: kill, rank: 1, epoch: 2, once: killed");
  ASSERT_TRUE(ended_with(place.run(kTraining, killed), 0, {"goes on from its last checkpoint"}));
  EXPECT_TRUE(same_results(place, {"train"}, "t", "whole"));
  EXPECT_EQ(place.events("epoch").size(), 4);
}

TEST_P(Ranks, GoOnFromInsideALongEpoch) {
  place.write("long.yaml", R"(train:
  dataset: {common: {train_size: 2500}}
  trainer: {epochs: 2})");
  const std::string model =
      "{modules: [norm, rest], norm: {type: BatchNorm2d}, rest: {type: Mlp, dropout: 0.1}}";
  const Words long_epochs = Words{"long.yaml", "--set", "train.model.model_desc=" + model} + on(2);
  ASSERT_TRUE(succeeded(place.run(kTraining, long_epochs, "whole")));
  const Words killed = Words{"--set", "train.trainer.checkpoint_interval=0"} +
                       trouble("train", "action: kill, rank: 0, epoch: 1, batch: 140, once: killed");
  ASSERT_TRUE(succeeded(place.run(kTraining, long_epochs + killed)));
  EXPECT_THAT(read_file(place.task() / "logs/train_worker_0.log"),
              testing::HasSubstr("after batch 128 of epoch 2"));
  EXPECT_TRUE(same_results(place, {"train"}, "t", "whole"));
  EXPECT_EQ(place.events("epoch").back()["logs"], place.events("epoch", "whole").back()["logs"]);
  EXPECT_FALSE(std::filesystem::exists(place.task() / "workers/train/0/midway_0"));
}

TEST_P(Ranks, DieWithVega) {
  place.write("config.yaml", kTraining);
  Process run = place.start(Words{"config.yaml"} + on(2) + trouble("train", "action: hang, once: began"));
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(place / "began"); }));
  const std::vector<pid_t> started = descendants(run.id());
  ASSERT_GE(started.size(), 2);
  run.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(started, is_alive); }));
}

TEST(HorovodTrainStep, HasARankForEachCore) {
  const Workplace place;
  ASSERT_TRUE(
      succeeded(place.run(kTraining, {"--set", "train.pipe_step.type=HorovodTrainStep", "-d", "CPU"})));
  cpu_set_t cores;
  ASSERT_EQ(::sched_getaffinity(0, sizeof(cores), &cores), 0);
  EXPECT_EQ(place.events("turn").at(0)["ranks"], Value(CPU_COUNT(&cores)));
}

}  // namespace
}  // namespace vega::test
