// A batch job under a real Slurm of one node, in a network namespace of its own.

#include <thread>

#include "tests/program/hosts.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

constexpr const char* kSlurmConfig = R"(ClusterName=test
SlurmctldHost={1}(10.77.0.1)
AuthType=auth/munge
AuthInfo=socket={0}/munge.socket
CredType=cred/munge
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/node.pid
SlurmdParameters=config_overrides
ReturnToService=2
SchedulerParameters=sched_interval=1
NodeName={1} NodeAddr=10.77.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
)";

TEST(Slurm, ARequeuedBatchJobGoesOnWhereItWasStopped) {
  if (::geteuid() != 0 || !std::filesystem::exists("/usr/sbin/slurmd") ||
      factory().find("transport", "mpi") == nullptr)
    GTEST_SKIP() << "needs root, Open MPI, munge, slurmctld and slurmd";
  const Workplace place;
  const Hosts hosts(place, 1);
  // Slurm takes no space in its own paths.
  const std::string own = fmt::format("/tmp/vega-slurm-{}", ::getpid());
  const TempFolder state;
  std::filesystem::create_directory_symlink(state.path(), own);
  const std::unique_ptr<const std::string, void (*)(const std::string*)> link(
      &own, [](const std::string* path) { std::filesystem::remove(*path); });
  const std::string node = Process({"hostname", "-s"}, "/").wait().out;
  write_file(state / "slurm.conf",
             fmt::format(fmt::runtime(kSlurmConfig), own, node.substr(0, node.size() - 1)));
  write_file(state / "munge.key", std::string(64, 'k'));
  const auto slurm = [&](const Words& command) {
    return Process(hosts.on(1, Words{"SLURM_CONF=" + own + "/slurm.conf"} + command), place.path());
  };
  const auto logs = [&] { return read_file(state / "controller.log") + read_file(state / "node.log"); };
  std::filesystem::create_directory(state / "spool");
  const Process munge = slurm({"munged", "-F", "--force", "--socket=" + own + "/munge.socket",
                               "--key-file=" + own + "/munge.key", "--pid-file=" + own + "/munge.pid",
                               "--seed-file=" + own + "/munge.seed"});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(state / "munge.socket"); }));
  const Process controller = slurm({"slurmctld", "-D", "-L", own + "/controller.log"});
  const Process daemon = slurm({"slurmd", "-D", "-L", own + "/node.log"});
  ASSERT_TRUE(eventually([&] { return slurm({"sinfo", "-h", "-o", "%t"}).wait().out == "idle\n"; }))
      << logs();

  const Words on_ranks = {"--set", "train.pipe_step.ranks=2", "--set", "general.cluster.launcher=mpi"};
  ASSERT_TRUE(succeeded(place.run(kTraining, on_ranks, "whole")));
  place.write("job.sh",
              "#!/bin/sh\n#SBATCH --requeue --ntasks=2 --output=job.log --open-mode=append\nexec \"$@\"\n");
  ASSERT_TRUE(succeeded(
      slurm(Words{"sbatch", "job.sh", Workplace::program(), "config.yaml", "-t", "t", "--resume-or-start"} +
            on_ranks + trouble("train", "action: hang, epoch: 2, once: began"))
          .wait()));
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(place / "began"); })) << logs();
  ASSERT_TRUE(succeeded(slurm({"scontrol", "requeue", "1"}).wait()));
  // It would otherwise wait two minutes. A node refuses a job within a second of having ended it.
  ASSERT_TRUE(eventually([&] { return slurm({"squeue", "-h", "-o", "%t"}).wait().out == "PD\n"; }));
  std::this_thread::sleep_for(std::chrono::seconds(2));
  ASSERT_TRUE(eventually([&] {
    slurm({"scontrol", "update", "JobId=1", "StartTime=now"}).wait();
    return place.events("run").size() == 2;
  })) << logs()
      << read_file(place / "job.log");
  ASSERT_TRUE(eventually([&] { return slurm({"squeue", "-h"}).wait().out.empty(); }));
  EXPECT_THAT(slurm({"scontrol", "show", "job", "1"}).wait().out, testing::HasSubstr("JobState=COMPLETED"));
  EXPECT_EQ(place.events("epoch").size(), 4);
  EXPECT_TRUE(same_results(place, {"train"}, "t", "whole"));
}

}  // namespace
}  // namespace vega::test
