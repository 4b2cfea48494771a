// Runs on three hosts, and on a disk that fills. These need root.

#include <csignal>

#include "tests/program/hosts.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

class ThreeHosts : public testing::Test {
 protected:
  void SetUp() override {
    if (::geteuid() != 0 || factory().find("transport", "mpi") == nullptr)
      GTEST_SKIP() << "needs root and Open MPI";
    hosts.emplace(place, 3);
    place.write("cluster.yaml", R"(general:
  threads: 1
  cluster: {master_ip: 10.77.0.1, slaves: [10.77.0.2, 10.77.0.3], remote_shell: login, timeout: 6})");
  }

  Process start(const std::string& config, const Words& more) {
    place.write("config.yaml", config);
    return {hosts->on(1, Words{Workplace::program(), "config.yaml", "cluster.yaml", "-t", "t"} + more),
            place.path()};
  }
  std::set<std::string> hosts_of_turns(std::size_t from = 0) {
    std::set<std::string> names;
    const std::vector<Value> turns = place.events("turn");
    for (std::size_t i = from; i < turns.size(); ++i) names.insert(turns[i]["host"].as_string());
    return names;
  }
  bool all_idle() { return hosts->is_idle(1) && hosts->is_idle(2) && hosts->is_idle(3); }

  const Workplace place;
  std::optional<Hosts> hosts;
  /// Epochs of a quarter of a second.
  static Words slow(const std::string& step) { return trouble(step, "action: dawdle"); }
};

TEST_F(ThreeHosts, ASearchFinishesWhenAHostIsCutOff) {
  const Words more = {"--set", "search.search_algorithm.policy.num_sample=30", "-es", "4"};
  Process run = start(kSearch, more + slow("search") + Words{"--set", "general.workers=6"});
  ASSERT_TRUE(eventually([&] { return !run.running() || place.events("epoch").size() > 10; }));
  EXPECT_EQ(hosts_of_turns(), (std::set<std::string>{"localhost", "10.77.0.2", "10.77.0.3"}));
  hosts->set_link(3, false);
  ASSERT_TRUE(ended_with(run.wait(), 0, {"the host 10.77.0.3 is lost"}));
  EXPECT_EQ(place.events("epoch").size(), 30 * 4);
  ASSERT_TRUE(succeeded(place.run(kSearch, more + Words{"--set", "general.threads=1"}, "alone")));
  EXPECT_TRUE(same_results(place, {"search"}, "t", "alone"));
  EXPECT_TRUE(eventually([&] { return all_idle(); }));
}

TEST_F(ThreeHosts, ATrainingFinishesWithTheSameBatchesWhenAHostIsCutOff) {
  const Words more = {"-es", "20", "--set", "train.trainer.with_valid=false"};
  Process run = start(kTraining, more + slow("train") + Words{"--set", "train.pipe_step.ranks=3"});
  ASSERT_TRUE(eventually([&] { return !run.running() || place.events("epoch").size() > 2; }));
  hosts->set_link(3, false);
  ASSERT_TRUE(ended_with(run.wait(), 0, {"10.77.0.3 is lost"}));
  EXPECT_EQ(place.events("epoch").size(), 20);
  EXPECT_GT(place.events("turn").size(), 1);
  ASSERT_TRUE(succeeded(place.run(kTraining, more + Words{"-bs", "24"}, "alone")));
  EXPECT_LT(largest_difference(weights_of(place, "train"), weights_of(place, "train", "alone")), 1e-5);
  EXPECT_TRUE(eventually([&] { return all_idle(); }));
}

TEST_F(ThreeHosts, AHostThatComesBackGetsWorkAgain) {
  Process run =
      start(kSearch, slow("search") + Words{"--set", "search.search_algorithm.policy.num_sample=5000",
                                            "--set", "general.cluster.timeout=3"});
  ASSERT_TRUE(eventually([&] { return hosts_of_turns().size() == 3; }));
  hosts->set_link(2, false);
  const auto logged = [&](const char* text) {
    return eventually(
        [&] { return read_file(place.task() / "logs/pipeline.log").find(text) != std::string::npos; });
  };
  ASSERT_TRUE(logged("10.77.0.2 is lost"));
  const std::size_t turns = place.events("turn").size();
  hosts->set_link(2, true);
  ASSERT_TRUE(logged("10.77.0.2 is back"));
  EXPECT_TRUE(eventually([&] { return hosts_of_turns(turns).contains("10.77.0.2"); }));
}

TEST_F(ThreeHosts, NothingSurvivesVegaOnAnyHost) {
  Process run = start(
      kTraining, trouble("train", "action: hang, once: began") + Words{"--set", "train.pipe_step.ranks=3"});
  ASSERT_TRUE(eventually([&] { return !run.running() || fs::exists(place / "began"); }));
  run.signal(SIGKILL);
  EXPECT_TRUE(ended_with(run.wait(), 128 + SIGKILL, {}));
  EXPECT_TRUE(eventually([&] { return all_idle(); }));
}

TEST_F(ThreeHosts, AHostThatLacksSomethingIsNamedBeforeAnyWork) {
  fs::copy(source_folder() / "data/fashion-mnist", place / "data");
  fs::create_directory(place / "plugins");
  fs::copy(build_folder() / "lib/troubles.so", place / "plugins");
  const Words more = {"--plugin", "plugins/troubles.so", "--resume-or-start", "--set",
                      "train.dataset={type: FashionMnist, common: {data_path: data, limit: 50}}"};
  const std::map<std::string, std::string> lacks = {{"data", "data_path"},
                                                    {"plugins", "troubles.so"},
                                                    {"tasks", "shared storage"},
                                                    {core_library_folder() / "vega", "launcher ended"}};
  for (const auto& [folder, message] : lacks) {
    place.write("on3", fmt::format("mount -t tmpfs empty '{}'", folder));
    EXPECT_TRUE(ended_with(start(kTraining, more).wait(), 2, {"cluster.yaml:3:", "10.77.0.3", message}));
    EXPECT_TRUE(place.events("step").empty());
  }
  fs::remove(place / "on3");
  EXPECT_TRUE(
      ended_with(start(kTraining, more + Words{"-mi", "10.77.0.2"}).wait(), 2, {"start vega on the master"}));
  EXPECT_TRUE(succeeded(start(kTraining, more).wait()));
}

TEST_F(ThreeHosts, ADryRunContactsNoHost) {
  place.write("on2", "touch contacted");
  EXPECT_TRUE(succeeded(start(kSearch, {"--dry-run"}).wait()));
  EXPECT_FALSE(fs::exists(place / "contacted"));
}

TEST(Disk, OneThatFillsOrIsReadOnlyIsNamedAndTheTaskResumes) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kMainJob, {}, "whole")));
  // The disk grows a little after each failure, so that it fills at many points of the run.
  const std::string script = R"(
    run() { "$0" config.yaml -t t --resume-or-start --set general.task.local_base_path=disk >/dev/null 2>said; }
    mkdir disk; size=40; mount -t tmpfs -o size=${size}k small disk
    until run; do
      [ $? = 1 ] && grep -q 'No space left' said || { cat said >&2; exit 1; }
      echo full; size=$((size + 20 + size / 10)); mount -o remount,size=${size}k disk
    done
    mount -o remount,ro disk; ! run && grep 'Read-only file system' said && cp -r disk/t tasks/t)";
  const Outcome outcome =
      Process({"unshare", "--mount", "sh", "-c", script, Workplace::program()}, place.path()).wait();
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_GT(std::ranges::count(outcome.out, '\n'), 5);
  EXPECT_TRUE(same_results(place, {"search", "prune", "train"}, "t", "whole"));
}

}  // namespace
}  // namespace vega::test
