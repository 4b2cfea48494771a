// What happens when trials, processes and files fail.

#include <csignal>
#include <fstream>

#include "tests/program/pipelines.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

struct Fault {
  std::string action;
  std::string setting;
  std::string cause;
};

class OneTrial : public testing::TestWithParam<Fault> {};
INSTANTIATE_TEST_SUITE_P(Faults, OneTrial,
                         testing::Values(Fault{"throw", "seed=0", "trouble in 2"},
                                         Fault{"crash", "seed=0", "signal 11"},
                                         Fault{"kill", "seed=0", "perhaps for want of memory"},
                                         Fault{"hang", "worker.timeout=3", "general.worker.timeout"},
                                         Fault{"hog", "worker.memory=300M", "general.worker.memory"}),
                         [](const auto& info) { return info.param.action; });

TEST_P(OneTrial, FailsAloneWithItsCauseAndLog) {
  const Workplace place;
  const Words serial = {"--set", "general.workers=1"};
  const Words faulty = serial + trouble("search", "trials: [2], epoch: 1, action: " + GetParam().action) +
                       Words{"--set", "general." + GetParam().setting};
  ASSERT_TRUE(
      ended_with(place.run(kSearch, faulty), 0, {"trial 2 failed", GetParam().cause, "worker_2.log"}));
  ASSERT_TRUE(succeeded(place.run(kSearch, serial, "sound")));
  const std::vector<CsvRow> trials = place.trials("search");
  ASSERT_GE(trials.size(), 6);
  for (const CsvRow& sound : place.trials("search", "sound")) {
    const CsvRow& trial = trials.at(std::stoi(sound.at("trial")));
    EXPECT_EQ(trial.at("status"), trial.at("trial") == "2" ? "failed" : "finished");
    EXPECT_TRUE(trial.at("trial") == "2" || trial.at("accuracy") == sound.at("accuracy"));
  }
}

TEST(Faults, AWorkerThatIsKilledGoesOnFromItsLastCheckpoint) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob, {}, "whole")));
  ASSERT_TRUE(ended_with(place.run(kMainJob, trouble("search", "action: kill, epoch: 2, once: killed")), 0,
                         {"goes on from its last checkpoint"}));
  EXPECT_TRUE(same_results(place, {"search", "prune", "train"}, "t", "whole"));
}

TEST(Faults, AGroupWhoseWorkerIsKilledIsRunAgainOneTrialAtATime) {
  const Workplace place;
  const Words longer = {"--set", "general.workers=1", "--set", "search.dataset.common.train_size=40000"};
  ASSERT_TRUE(succeeded(place.run(kSearch, longer, "whole")));
  Process run = place.start(Words{"config.yaml", "-t", "t"} + longer);
  ASSERT_TRUE(eventually([&] { return !place.events("turn").empty(); }));
  ::kill(descendants(run.id()).at(0), SIGSEGV);
  ASSERT_TRUE(succeeded(run.wait()));
  const std::vector<Value> turns = place.events("turn");
  EXPECT_EQ(turns.at(0)["trials"].as_list().size(), 6);
  EXPECT_EQ(turns.size(), 7);
  EXPECT_TRUE(same_results(place, {"search"}, "t", "whole"));
}

/// A training that stands still in its third epoch, until it is run again.
class Halted : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(succeeded(place.run(kTraining, {}, "whole")));
    run.emplace(Words{Workplace::program()} + arguments, place.path());
    ASSERT_TRUE(eventually([&] { return fs::exists(place / "began") && place.events("epoch").size() == 2; }));
  }
  void kill() {
    run->signal(SIGKILL);
    run->wait();
  }
  void expect_to_resume(const Words& messages) {
    ASSERT_TRUE(ended_with(place.vega(arguments + Words{"--resume"}), 0, messages));
    EXPECT_TRUE(same_results(place, {"train"}, "t", "whole"));
  }
  static void flip_a_bit(const fs::path& file, std::size_t from_end) {
    std::string content = read_file(file);
    content[content.size() - from_end] ^= 1;
    write_file(file, content);
  }

  const Workplace place;
  const Words arguments =
      Words{"config.yaml", "-t", "t"} + trouble("train", "action: hang, epoch: 2, once: began");
  std::optional<Process> run;
};

class Stopped : public Halted, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(BySignal, Stopped, testing::Values(SIGINT, SIGTERM, SIGUSR1));

TEST_P(Stopped, EndsItsWorkersAndPrintsTheCommandThatResumesIt) {
  const std::vector<pid_t> workers = descendants(run->id());
  run->signal(GetParam());
  const Outcome outcome = run->wait();
  ASSERT_TRUE(ended_with(outcome, 128 + GetParam(), {"--resume -t t"}));
  EXPECT_TRUE(std::ranges::none_of(workers, is_alive));
  const std::size_t from = outcome.err.rfind(Workplace::program().string());
  const std::string command = outcome.err.substr(from, outcome.err.find('\n', from) - from);
  ASSERT_TRUE(succeeded(Process({"sh", "-c", command}, place.path()).wait()));
  EXPECT_TRUE(same_results(place, {"train"}, "t", "whole"));
}

TEST_F(Halted, NoWorkerSurvivesVega) {
  const std::vector<pid_t> workers = descendants(run->id());
  ASSERT_FALSE(workers.empty());
  kill();
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(workers, is_alive); }));
}

TEST_F(Halted, ListensOnNoPort) {
  std::string sockets;
  for (const char* table : {"tcp", "tcp6", "udp", "udp6"}) {
    std::ifstream in(std::string("/proc/net/") + table);
    sockets.append(std::istreambuf_iterator(in), {});
  }
  std::vector<pid_t> processes = descendants(run->id());
  processes.push_back(run->id());
  int seen = 0;
  for (const pid_t process : processes) {
    for (const fs::path& descriptor : fs::directory_iterator(fmt::format("/proc/{}/fd", process))) {
      std::error_code closed;
      const std::string target = fs::read_symlink(descriptor, closed);
      if (!target.starts_with("socket:[")) continue;
      ++seen;
      EXPECT_THAT(sockets, testing::Not(HasSubstr(" " + target.substr(8, target.size() - 9) + " ")));
    }
  }
  EXPECT_GT(seen, 0);
}

TEST_F(Halted, ATornJournalGoesOnFromItsLastSoundEvent) {
  kill();
  const fs::path journal = place.task() / "journal.jsonl";
  fs::resize_file(journal, fs::file_size(journal) - 20);
  expect_to_resume({"torn end"});
}

TEST_F(Halted, DamageInMidJournalIsRefused) {
  kill();
  const fs::path journal = place.task() / "journal.jsonl";
  flip_a_bit(journal, fs::file_size(journal) / 2);
  EXPECT_TRUE(ended_with(place.vega(arguments + Words{"--resume"}), 2, {"journal.jsonl:", "damaged"}));
}

TEST_F(Halted, ADamagedCheckpointFallsBackToTheOneBefore) {
  kill();
  flip_a_bit(place.task() / "workers/train/0/checkpoint_2.safetensors", 5);
  expect_to_resume({"checkpoint_2.safetensors is damaged"});
}

TEST_F(Halted, LostCheckpointsAreTrainedAgainFromTheSeed) {
  kill();
  fs::remove_all(place.task() / "workers");
  expect_to_resume({});
}

TEST_F(Halted, ResumeOrStartDoesEither) {
  kill();
  const Words either = {"--resume-or-start"};
  ASSERT_TRUE(succeeded(place.vega(arguments + either)));
  EXPECT_EQ(place.events("epoch").size(), 4);
  ASSERT_TRUE(succeeded(place.run(kTraining, either, "new")));
  EXPECT_TRUE(same_results(place, {"train"}, "t", "new"));
  EXPECT_TRUE(ended_with(place.vega({"config.yaml", "--resume-or-start"}), 2, {"needs a task id"}));
}

TEST(Faults, WhenAFileCannotGrowTheRunEndsAndResumesOnceItCan) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob, {}, "whole")));
  // The cache is written first, and is the largest file.
  const Words arguments = {"config.yaml", "-t", "t", "--resume-or-start"};
  for (const int bytes : {100, 3000, 130'000}) {
    const Words limited = {"prlimit", fmt::format("--fsize={}", bytes), Workplace::program()};
    EXPECT_NE(Process(limited + arguments, place.path()).wait().status, 0) << bytes;
  }
  ASSERT_TRUE(succeeded(place.vega(arguments)));
  EXPECT_TRUE(same_results(place, {"search", "prune", "train"}, "t", "whole"));
}

TEST(Bounds, ALiveTrialKeepsItsBestAndItsLastTwoCheckpoints) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kTraining, {"-es", "12"})));
  std::set<std::string> kept;
  for (const fs::path& file : fs::directory_iterator(place.task() / "workers/train/0")) {
    if (file.extension() == ".safetensors") kept.insert(file.stem());
  }
  const std::string best =
      "checkpoint_" + std::to_string(performance_of(place, "train")["best_epoch"].as_int());
  EXPECT_EQ(kept, (std::set<std::string>{best, "checkpoint_11", "checkpoint_12"}));
}

}  // namespace
}  // namespace vega::test
