#include <csignal>
#include <fstream>

#include "tests/program/pipelines.hpp"
#include "vega/files.hpp"
#include "vega/journal.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;

class Status : public testing::Test {
 protected:
  [[nodiscard]] Value status(const std::string& task = "t") const {
    const Outcome outcome = place.vega({"status", task, "--json"});
    EXPECT_TRUE(succeeded(outcome));
    return parse_json(outcome.out);
  }

  /// Of a training that hangs in its third epoch, the first time.
  [[nodiscard]] Words hanging() const {
    place.write("config.yaml", kTraining);
    return Words{"config.yaml", "-t", "t"} +
           trouble("train", fmt::format("action: hang, epoch: 2, once: '{}'", (place / "hung").string()));
  }
  [[nodiscard]] bool hangs() const {
    return eventually([&] { return fs::exists(place / "hung") && place.events("epoch").size() == 2; });
  }

  Workplace place;
};

TEST_F(Status, ShowsALiveRunAndStopsIt) {
  Process run = place.start(hanging());
  ASSERT_TRUE(hangs());
  const std::string journal = read_file(place.task() / "journal.jsonl");
  const Value live = status();
  EXPECT_EQ(live["status"], Value("running"));
  EXPECT_EQ(live["pid"], Value(run.id()));
  const Value& step = live["steps"].as_list().at(0);
  EXPECT_EQ(step["running"], yaml("[{trial: 0, epoch: 2, until: 4}]"));
  EXPECT_THAT(step["progress"].as_double(), testing::AllOf(testing::Ge(0.5), testing::Lt(1)));
  EXPECT_THAT(place.vega({"status"}).out, ContainsRegex("t +running .* train [5-9][0-9]%"));
  EXPECT_THAT(place.vega({"status", "t"}).out, HasSubstr("running: trial 0 (epoch 3/4)"));
  EXPECT_EQ(read_file(place.task() / "journal.jsonl"), journal);

  const std::vector<pid_t> workers = descendants(run.id());
  EXPECT_EQ(place.vega({"stop", "t"}).out, "task t: stopped\n");
  EXPECT_TRUE(ended_with(run.wait(), 128 + SIGTERM, {"--resume -t t"}));
  for (const pid_t worker : workers) EXPECT_FALSE(is_alive(worker));
  ASSERT_TRUE(succeeded(place.vega(hanging() + Words{"--resume"})));
  EXPECT_EQ(status()["status"], Value("finished"));
}

TEST_F(Status, TellsADeadRunAndLeavesNothingThatStopsTheNext) {
  Process run = place.start(hanging());
  ASSERT_TRUE(hangs());
  run.signal(SIGKILL);
  run.wait();
  std::ofstream(place.task() / "journal.jsonl", std::ios::app) << R"({"event":"epo)";
  const Value dead = status();
  EXPECT_EQ(dead["status"], Value("dead"));
  EXPECT_EQ(dead["steps"].as_list().at(0)["trials_by_status"]["interrupted"], Value(1));
  EXPECT_THAT(place.vega({"status"}).out, ContainsRegex("t +dead"));
  EXPECT_THAT(place.vega({"stop", "t"}).out, HasSubstr("dead; it was not running"));

  place.write("tasks/t/stop", "");
  EXPECT_TRUE(succeeded(place.vega(hanging() + Words{"--resume"})));
}

TEST_F(Status, AProcessThatHasTakenOverTheIdIsLeftAlone) {
  ASSERT_TRUE(succeeded(place.run(kTraining)));
  Process stranger({"/bin/sleep", "60"}, place.path());
  const fs::path journal = place.task() / "journal.jsonl";
  Journal(journal).append(Value::Map{{"event", "run"}, {"host", status()["host"]}, {"pid", stranger.id()}});
  EXPECT_EQ(status()["status"], Value("dead"));
  EXPECT_TRUE(succeeded(place.vega({"stop", "t"})));
  EXPECT_TRUE(stranger.running());

  Journal(journal).append(Value::Map{{"event", "run"}, {"host", "another host"}, {"pid", 1}});
  EXPECT_EQ(status()["status"], Value("running"));
  fs::last_write_time(journal, fs::file_time_type::clock::now() - std::chrono::minutes(1));
  EXPECT_EQ(status()["status"], Value("dead"));
}

TEST_F(Status, ListsTasksOldestFirstWhateverStateTheyAreIn) {
  EXPECT_THAT(place.vega({"status"}).out, HasSubstr("there are no tasks"));
  EXPECT_EQ(place.vega({"status", "--json"}).out, "[]\n");
  ASSERT_TRUE(succeeded(place.run(kTraining, {}, "well done")));
  ASSERT_EQ(place.run(kTraining, trouble("train", "action: throw"), "bad").status, 1);
  place.write("tasks/other/journal.jsonl", "something else\n");

  const Value::List tasks = status("tasks").as_list();
  ASSERT_EQ(tasks.size(), 3);
  EXPECT_EQ(tasks[0]["status"], Value("unreadable"));
  EXPECT_EQ(tasks[1]["test"], performance_of(place, "train", "well done")["test_accuracy"]);
  EXPECT_EQ(tasks[2]["status"], Value("failed"));
  EXPECT_EQ(status("tasks/well done/"), status("well done"));
  EXPECT_THAT(place.vega({"status", "bad"}).out, ContainsRegex("error: .*trouble in 0"));
  for (const char* command : {"status", "stop", "report"})
    EXPECT_TRUE(ended_with(place.vega({command, "badd"}), 2, {"'bad'"}));
  EXPECT_TRUE(ended_with(place.vega({"status", "other"}), 2, {"not a journal"}));
}

}  // namespace
}  // namespace vega::test
