#include <csignal>
#include <sstream>

#include "tests/plugins/search_step/searches.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ScriptRunner : public SearchTest {
 protected:
  /// What scripts have appended to `$notes`, line by line.
  [[nodiscard]] Words notes() const {
    Words lines;
    std::istringstream text(exists(*this / "notes") ? read_file(*this / "notes") : "");
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }
  [[nodiscard]] std::string noting(const std::string& body) const {
    return fmt::format("notes='{}'\n{}", (*this / "notes").string(), body);
  }
  [[nodiscard]] bool noted_processes_end() const {
    return eventually([&] {
      return std::ranges::none_of(notes(), [](const std::string& id) { return is_alive(std::stoi(id)); });
    });
  }
};

const std::string kOneTrial = "s: {search_algorithm: {policy: {num_sample: 1}}}";
/// Notes itself, a child, and an orphan in a session of its own.
const std::string kSpawns = R"(echo $$ >>"$notes"; sleep 300 & echo $! >>"$notes"
  (setsid sleep 300 & echo $! >>"$notes" )
)";
/// Counts its epochs in its checkpoint, and fails if that does not match where it is to start.
const std::string kCounts =
    R"(mkdir -p "$VEGA_CHECKPOINT_DIR/deep"; cd "$VEGA_CHECKPOINT_DIR/deep"; touch count empty
  [ $(wc -l <count) = $VEGA_START_EPOCH ] || exit 9
  for e in $(seq $((VEGA_START_EPOCH + 1)) $VEGA_TARGET_EPOCH); do
    echo $e >>count; echo $e >>"$notes"; echo "{\"epoch\": $e, \"accuracy\": $((x + e))}"
  done
)";

TEST_F(ScriptRunner, PausesAndGoesOnFromItsCheckpointFolder) {
  for (const char* algorithm :
       {"{policy: {total_epochs: 30, max_epochs: 8}}", "{type: SHA, policy: {total_epochs: 30}}",
        "{type: PBT, policy: {config_count: 4, each_epochs: 2, total_rungs: 3}}"}) {
    fs::remove_all(task());
    fs::remove(*this / "notes");
    ASSERT_TRUE(succeeded(
        search_script(noting(kCounts),
                      fmt::format("{{general: {{workers: 2}}, s: {{search_algorithm: {}}}}}", algorithm))));
    EXPECT_THAT(column("status"),
                testing::AllOf(Contains("finished"), Contains("stopped"), Not(Contains("failed"))));
    EXPECT_EQ(notes().size(), total_epochs()) << algorithm;
  }
}

TEST_F(ScriptRunner, ATurnThatWasCutOffStartsAgainFromItsOwnCheckpoint) {
  const std::string dies_once = R"(if [ $VEGA_START_EPOCH = 1 ] && mkdir "$notes.died"; then
    read _ _ _ worker _ </proc/$PPID/stat; kill -9 $worker; sleep 300; fi)";
  ASSERT_TRUE(
      ended_with(search_script(noting(kCounts + dies_once), kOneTrial, {"--set", "s.trainer.epochs=4"}), 0,
                 {"goes on from its last checkpoint"}));
  EXPECT_THAT(notes(), ElementsAre("1", "2", "2", "3", "4"));
}

TEST_F(ScriptRunner, OneThatCannotPauseRunsOnceAndIsStoppedEarly) {
  const std::string runs_on = R"(echo $$ >>"$notes"
    for e in 1 2 3 4 5 6 7 8 9; do echo "{\"epoch\": $e, \"accuracy\": $((x + e))}"; [ $x -lt 500 ] && sleep 300; done; true)";
  for (const std::string type : {"Auto", "BOHB"}) {
    fs::remove(*this / "notes");
    ASSERT_TRUE(succeeded(search_script(noting(runs_on), R"(
s:
  trainer: {can_pause: false}
  search_algorithm: {policy: {num_sample: 4, max_epochs: 9}, initial: [{x: 600}, {x: 1}, {x: 700}, {x: 2}]})",
                                        {"--set", "s.search_algorithm.type=" + type}, type)));
    EXPECT_THAT(column("status", type), ElementsAre("finished", "stopped", "finished", "stopped"));
    EXPECT_THAT(column("epochs", type), ElementsAre("9", "1", "9", "1"));
    EXPECT_EQ(notes().size(), 4);
    EXPECT_TRUE(noted_processes_end());
  }
}

TEST_F(ScriptRunner, OneThatIgnoresItsTargetIsScoredAtItsTarget) {
  ASSERT_TRUE(succeeded(
      search_script(R"(for e in $(seq 20); do echo "{\"epoch\": $e, \"accuracy\": $e}"; done; sleep 300)",
                    kOneTrial, {"--set", "s.trainer.epochs=4"})));
  EXPECT_THAT(column("accuracy"), ElementsAre("4.0"));
}

TEST_F(ScriptRunner, EachKindOfFailureFailsOneTrialAndNamesItsLog) {
  const Outcome outcome = search_script(noting(kSpawns + R"(case $x in
    1) echo '{"accuracy": 99}'; echo out of cheese >&2; exit 3;;
    2) echo done;;
    3) sleep 300;;
    4) echo '{"accuracy": 99}'; echo '{"accuracy": NaN}';;
    5) kill -SEGV $$;;
    6) echo '{"acuracy": 99}';;
    *) echo '{not a report}'; echo '{"accuracy": 0.5, "note": "text"}';; esac)"),
                                        R"(
general: {workers: 2, worker: {timeout: 2}}
s:
  search_space: {hyperparameters: [{key: x, type: INT, range: [1, 7]}]}
  search_algorithm: {type: GridSearch})");
  ASSERT_TRUE(ended_with(outcome, 0,
                         {"exited with status 3; see", "s_worker_0.log", "reported nothing", "worker.timeout",
                          "NaN", "signal 11", "no 'accuracy'"}));
  EXPECT_THAT(column("status"), Contains("failed").Times(6));
  EXPECT_THAT(winners(), ElementsAre("6"));
  EXPECT_THAT(read_file(task() / "logs" / "s_worker_0.log"), HasSubstr("out of cheese"));
  EXPECT_EQ(notes().size(), 7 * 3);
  EXPECT_TRUE(noted_processes_end());
}

TEST_F(ScriptRunner, NothingSurvivesTheKillingOfVegaOrOfItsWorker) {
  ASSERT_TRUE(succeeded(search_script(noting(kSpawns + "wait"), kOneTrial, {"--dry-run"})));
  for (const std::string victims : {"vega", "worker", "vega and worker"}) {
    fs::remove(*this / "notes");
    Process run = start({"config.yaml", "changes.yaml"});
    ASSERT_TRUE(eventually([&] { return notes().size() == 3; }));
    const std::vector<pid_t> started = descendants(run.id());
    ASSERT_GE(started.size(), 5);
    if (victims == "vega and worker") run.signal(SIGSTOP);
    if (victims.ends_with("worker")) ::kill(started.front(), SIGKILL);
    if (victims.starts_with("vega")) run.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(started, is_alive); })) << victims;
    // A trial whose worker was killed is started again, and must not note itself in the next round.
    run.signal(SIGTERM);
    run.wait();
    EXPECT_TRUE(noted_processes_end());
  }
}

TEST_F(ScriptRunner, ValuesReachItAsWordsAndNeverThroughAShell) {
  ASSERT_TRUE(succeeded(search_script(noting(R"(printf '%s\n' "$@" >>"$notes"; echo '{"accuracy": 1}')"), R"(
s:
  trainer: {params: {fixed: two words, rate: 1}}
  search_space:
    hyperparameters:
      - {key: name, type: CATEGORY, range: ['$(echo no); "a" *']}
      - {key: trainer.params.rate, type: CATEGORY, range: [0.25]})")));
  EXPECT_THAT(notes(), ElementsAre("--fixed=two words", "--rate=0.25", R"(--name=$(echo no); "a" *)"));
}

TEST_F(ScriptRunner, ScriptsThatRunTogetherHaveTheUsersEnvironmentAndAGpuEach) {
  ASSERT_TRUE(succeeded(
      search_script(noting(R"(echo "$CUDA_VISIBLE_DEVICES $MINE $LD_LIBRARY_PATH" >>"$notes"
    until [ $(wc -l <"$notes" ) = 2 ]; do sleep 0.01; done; echo '{"accuracy": 1}')"),
                    "{general: {workers: 2, device: cpu}, s: {search_algorithm: {policy: {num_sample: 2}}}}",
                    {"--dry-run"})));
  Process run({"/usr/bin/env", "CUDA_VISIBLE_DEVICES=3,5", "MINE=kept", "LD_LIBRARY_PATH=/mine", program(),
               "config.yaml", "changes.yaml"},
              path());
  ASSERT_TRUE(succeeded(run.wait()));
  EXPECT_THAT(notes(), testing::UnorderedElementsAre("3 kept /mine", "5 kept /mine"));
}

TEST_F(ScriptRunner, AScriptWrittenForVegaRunsInASearchAndInTheTrainingAfterIt) {
  write("old.py", R"(
import sys, vega
from vega.trainer.trial_agent import TrialAgent
assert vega.TrialAgent is TrialAgent and sys.argv[1:] == ["--fast=True"]
trial = TrialAgent()
epochs = trial.hps["trainer"].get("epochs", trial.epochs)
print("half a line", end="")
record = trial.update(performance={"accuracy": trial.hps["dataset"]["batch_size"] + epochs / 100})
assert record == trial.get_record() and record["worker_id"] == trial.worker_id
)");
  const std::string config = R"(
pipeline: [s, train]
s:
  pipe_step: {type: SearchPipeStep}
  search_space: {hyperparameters: [{key: dataset.batch_size, type: CATEGORY, range: [16, 64, 32]}]}
  search_algorithm: {type: BossHpo, policy: {total_epochs: 9, max_epochs: 3}}
  trainer: {type: ScriptRunner, script: ./old.py, params: {fast: true}}
train: {pipe_step: {type: TrainPipeStep}, trainer: {ref: s.trainer, epochs: 50}})";
  ASSERT_TRUE(succeeded(run(config)));
  EXPECT_EQ(result("s", "performance")["accuracy"], 64.03);
  EXPECT_EQ(result("train", "performance")["accuracy"], 64.5);
  EXPECT_TRUE(ended_with(run(config, {"--set", "general.python_command=no-such-python"}, "other"), 2,
                         {"no-such-python"}));
}

TEST_F(ScriptRunner, WhatCannotWorkIsRefusedBeforeTheSearch) {
  write("plain.txt", "");
  EXPECT_TRUE(ended_with(search_script("", "s: {trainer: {script: ./plain.txt}}"), 2, {"nor executable"}));
  EXPECT_TRUE(ended_with(search_script("", "s: {trainer: {script: ./absent.py}}"), 2, {"absent.py"}));
  EXPECT_TRUE(ended_with(search_script("", "s: {trainer: {can_pause: false}, search_algorithm: {type: PBT}}"),
                         2, {"can pause"}));
}

TEST_F(ScriptRunner, ASearchWhoseTrialsAllFailEndsEarly) {
  EXPECT_TRUE(ended_with(search_script("exit 4", "s: {search_algorithm: {policy: {num_sample: 900}}}"), 1,
                         {"every trial failed", "status 4"}));
  EXPECT_THAT(column("status"), testing::AllOf(Each("failed"), testing::SizeIs(25)));
}

}  // namespace
}  // namespace vega::test
