#include "vega/worker_pool.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>
#include <map>
#include <random>

#include "workers/cluster.hpp"

namespace vega {
namespace {

constexpr auto kTickInterval = std::chrono::milliseconds(100);
/// For a launcher to tidy up after its ranks have all answered.
constexpr double kLauncherGraceSeconds = 5;

struct Worker {
  Host* host = nullptr;
  std::optional<JobId> job;
  int rank = 0;
  int gpu = 0;
  std::string affinity;
};

struct RunningJob {
  int ranks = 1;
  int unanswered = 1;
  /// A launcher's one process stands for all the ranks, and ends with the job.
  bool launched = false;
  /// Of each rank.
  std::vector<const Host*> hosts;
  Clock::time_point deadline = Clock::time_point::max();
  Value result;
};

JobEvent describe_death(JobId job, const std::string& who, int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  // A launcher passes on its rank's signal as a shell would.
  const int cause = signal != 0 ? signal : WEXITSTATUS(status) - 128;
  const bool from_outside = cause == SIGKILL || cause == SIGTERM;
  const std::string how = signal != 0
                              ? fmt::format("was ended by signal {} ({})", signal, ::strsignal(signal))
                              : fmt::format("exited with status {}", WEXITSTATUS(status));
  return {job, from_outside ? JobEvent::Kind::killed : JobEvent::Kind::crashed, {}, who + " " + how};
}

}  // namespace

Interrupted::~Interrupted() = default;

class WorkerPool::State {
 public:
  State(const ClassFactory& factory, const Settings& settings, std::function<void()> tick)
      : settings_(settings), tick_(std::move(tick)), cluster_(factory, settings) {}

  void connect(const TaskFolder& task, const Value& data) { cluster_.connect(task, data, tick_); }
  [[nodiscard]] int ready_hosts() const { return std::ranges::count_if(cluster_.hosts(), &Host::ready); }
  [[nodiscard]] std::string host_of(JobId job) const { return jobs_.at(job).hosts.at(0)->name; }

  JobId submit(const JobRequest& request) {
    const JobId id = next_job_++;
    RunningJob& job = jobs_[id] = {.ranks = request.ranks, .unanswered = request.ranks};
    if (settings_.job_timeout) job.deadline = seconds_after(Clock::now(), *settings_.job_timeout);
    Value message =
        Value::Map{{"type", request.type},       {"input", request.input}, {"log", request.log.string()},
                   {"threads", request.threads}, {"ranks", request.ranks}, {"gpus", settings_.gpus}};
    if (settings_.job_memory) message.set("memory", *settings_.job_memory);
    if (request.ranks > 1) {
      message.set("transport", settings_.cluster.launcher);
      message.set("meeting", fmt::format("vega-{}-{:x}", ::getpid(), std::random_device()()));
      const std::vector<std::string> launcher = cluster_.launcher(place(job), false);
      job.launched = !launcher.empty();
      if (job.launched) {
        cluster_.local().launch(next_worker_, launcher, message, request.log);
        workers_[next_worker_++] = {&cluster_.local(), id};
        return id;
      }
    }
    for (int rank = 0; rank < request.ranks; ++rank) {
      const WorkerId chosen = idle_worker(request);
      Worker& worker = workers_.at(chosen);
      worker.job = id;
      worker.rank = rank;
      worker.affinity = request.affinity;
      if (std::ssize(job.hosts) < request.ranks) occupy(job, worker.host);
      worker.host->send(chosen, message.set("rank", rank).set("gpu", worker.gpu));
    }
    return id;
  }

  /// The next event of `wanted`, or of any job.
  std::optional<JobEvent> wait(std::optional<JobId> wanted, Clock::time_point deadline) {
    for (;;) {
      const auto found = std::ranges::find_if(
          events_, [&](const JobEvent& event) { return !wanted || event.job == wanted; });
      if (found != events_.end()) {
        JobEvent event = std::move(*found);
        events_.erase(found);
        return event;
      }
      tick_();
      if (Clock::now() >= deadline) return std::nullopt;
      listen(std::min(deadline, Clock::now() + kTickInterval));
      end_overdue_jobs();
    }
  }

  void cancel(JobId id) {
    end_processes(id);
    std::erase_if(events_, [&](const JobEvent& event) { return event.job == id; });
  }

 private:
  void occupy(RunningJob& job, const Host* host) {
    job.hosts.push_back(host);
    ++load_[host];
  }

  /// How full a machine is with one more rank or trial.
  double fullness(const Host* host) {
    return (load_[host] + 1.0) / (host->gpus > 0 ? host->gpus : host->cores);
  }

  Host* emptiest_host() {
    return *std::ranges::min_element(
        cluster_.hosts(), {}, [&](const Host* host) { return std::pair(!host->ready, fullness(host)); });
  }

  std::vector<Placement::Share> place(RunningJob& job) {
    for (int rank = 0; rank < job.ranks; ++rank) occupy(job, emptiest_host());
    std::vector<Placement::Share> shares;
    for (const Host* host : cluster_.hosts()) {
      if (const int ranks = std::ranges::count(job.hosts, host); ranks > 0)
        shares.push_back({host->name, ranks});
    }
    return shares;
  }

  WorkerId idle_worker(const JobRequest& request) {
    Host* host = request.ranks > 1 || request.local ? &cluster_.local() : emptiest_host();
    std::optional<WorkerId> chosen;
    std::vector<int> users(std::max(host->gpus, 1));
    for (const auto& [id, worker] : workers_) {
      if (worker.host != host) continue;
      ++users[worker.gpu];
      if (!worker.job && (!chosen || worker.affinity == request.affinity)) chosen = id;
    }
    if (chosen) return *chosen;
    host->start(next_worker_, request.log);
    workers_[next_worker_] = {.host = host,
                              .gpu = static_cast<int>(std::ranges::min_element(users) - users.begin())};
    return next_worker_++;
  }

  void listen(Clock::time_point until) {
    std::vector<const Host*> lost;
    for (const auto& [id, reply, status] : cluster_.listen(until, lost)) {
      const auto worker = workers_.find(id);
      if (worker == workers_.end()) continue;
      if (status) {
        bury(workers_.extract(worker).mapped(), *status);
      } else if (worker->second.job) {
        take(worker->second, reply);
      }
    }
    for (const Host* host : lost) abandon(host);
  }

  void take(Worker& worker, const Value& reply) {
    const JobId id = *worker.job;
    RunningJob& job = jobs_.at(id);
    if (reply.contains("message")) {
      events_.push_back({id, JobEvent::Kind::message, reply["message"], {}});
      return;
    }
    if (!job.launched && !reply.contains("unfit")) worker.job.reset();
    if (reply.contains("fault")) throw std::runtime_error(reply["fault"].as_string());
    if (reply.contains("error")) {
      finish({id, JobEvent::Kind::failed, {}, reply["error"].as_string()});
      return;
    }
    if (reply["rank"].as_int() == 0) job.result = reply["result"];
    if (--job.unanswered > 0) return;
    if (job.launched) {
      job.deadline = seconds_after(Clock::now(), kLauncherGraceSeconds);
    } else {
      finish({id, JobEvent::Kind::done, job.result, {}});
    }
  }

  void bury(const Worker& worker, int status) {
    if (!worker.job) return;
    const RunningJob& job = jobs_.at(*worker.job);
    const std::string rank = job.ranks > 1 ? fmt::format("rank {}", worker.rank) : "the worker";
    JobEvent death = describe_death(*worker.job, job.launched ? "the launcher" : rank, status);
    // The launcher may notice a lost machine before we do, and does not say so.
    if (job.launched && std::ranges::count(job.hosts, &cluster_.local()) < job.ranks)
      death.kind = JobEvent::Kind::killed;
    finish_unless_done(std::move(death));
  }

  void abandon(const Host* host) {
    for (auto next = jobs_.begin(); next != jobs_.end();) {
      const auto& [id, job] = *next++;
      if (std::ranges::count(job.hosts, host) > 0)
        finish_unless_done({id, JobEvent::Kind::lost, {}, fmt::format("the host {} is lost", host->name)});
    }
    std::erase_if(workers_, [&](const auto& entry) { return entry.second.host == host; });
  }

  void end_overdue_jobs() {
    const Clock::time_point now = Clock::now();
    for (auto next = jobs_.begin(); next != jobs_.end();) {
      const auto& [id, job] = *next++;
      if (now < job.deadline) continue;
      finish_unless_done({id,
                          JobEvent::Kind::failed,
                          {},
                          fmt::format("it took longer than general.worker.timeout, {} s",
                                      settings_.job_timeout.value_or(0))});
    }
  }

  /// What befalls a launcher after its ranks have all answered does no harm.
  void finish_unless_done(JobEvent mishap) {
    const RunningJob& job = jobs_.at(mishap.job);
    finish(job.unanswered == 0 ? JobEvent{mishap.job, JobEvent::Kind::done, job.result, {}}
                               : std::move(mishap));
  }

  /// Ranks that still work on a job that has ended would wait for the others forever.
  void finish(JobEvent last) {
    end_processes(last.job);
    events_.push_back(std::move(last));
  }

  void end_processes(JobId id) {
    const auto job = jobs_.extract(id);
    if (job.empty()) return;
    for (const Host* host : job.mapped().hosts) --load_[host];
    std::erase_if(workers_, [&](const auto& entry) {
      if (entry.second.job == id) entry.second.host->end(entry.first);
      return entry.second.job == id;
    });
  }

  const Settings& settings_;
  std::function<void()> tick_;
  Cluster cluster_;
  std::map<WorkerId, Worker> workers_;
  std::map<JobId, RunningJob> jobs_;
  std::map<const Host*, int> load_;
  std::deque<JobEvent> events_;
  JobId next_job_ = 0;
  WorkerId next_worker_ = 0;
};

WorkerPool::WorkerPool(const ClassFactory& factory, const Settings& settings, std::function<void()> tick)
    : state_(std::make_unique<State>(factory, settings, std::move(tick))) {}
WorkerPool::~WorkerPool() = default;

void WorkerPool::connect(const TaskFolder& task, const Value& data) { state_->connect(task, data); }
int WorkerPool::ready_hosts() const { return state_->ready_hosts(); }
std::string WorkerPool::host_of(JobId job) const { return state_->host_of(job); }
JobId WorkerPool::submit(const JobRequest& request) { return state_->submit(request); }
std::optional<JobEvent> WorkerPool::wait(Clock::time_point deadline) { return state_->wait({}, deadline); }
void WorkerPool::cancel(JobId job) { state_->cancel(job); }

Value WorkerPool::call(JobRequest request) {
  // Timings are then of one machine, and a lost host costs nothing.
  request.local = true;
  int kills = 0;
  for (JobId job = submit(request);;) {
    const JobEvent event = *state_->wait(job, Clock::time_point::max());
    if (event.kind == JobEvent::Kind::done) return event.data;
    if (event.kind == JobEvent::Kind::message) continue;
    if (event.kind != JobEvent::Kind::lost && (event.kind != JobEvent::Kind::killed || ++kills == kMostKills))
      throw std::runtime_error(fmt::format("{}; see {}", event.error, request.log.string()));
    job = submit(request);
  }
}

}  // namespace vega
