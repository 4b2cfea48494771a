#include "vega/worker_pool.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <random>

#include "vega/collective.hpp"
#include "vega/files.hpp"
#include "workers/process.hpp"

namespace vega {
namespace {

constexpr auto kTickInterval = std::chrono::milliseconds(100);
/// For a launcher to tidy up after its ranks have all answered.
constexpr double kLauncherGraceSeconds = 5;

struct Worker {
  std::unique_ptr<WorkerProcess> process;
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
      : factory_(factory), settings_(settings), tick_(std::move(tick)) {
    for (const auto& library : factory.libraries()) libraries_.push_back(library);
  }

  JobId submit(const JobRequest& request) {
    const JobId id = next_job_++;
    RunningJob& job = jobs_[id] = {.ranks = request.ranks, .unanswered = request.ranks};
    if (settings_.job_timeout) job.deadline = seconds_after(Clock::now(), *settings_.job_timeout);
    Value message =
        Value::Map{{"type", request.type},       {"input", request.input}, {"log", request.log.string()},
                   {"threads", request.threads}, {"ranks", request.ranks}, {"gpus", settings_.gpus}};
    std::vector<std::string> launcher;
    if (!request.transport.empty()) {
      launcher = factory_.create<Transport>({request.transport, {}})->launcher(request.ranks);
      message.set("transport", request.transport);
      message.set("meeting", fmt::format("vega-{}-{:x}", ::getpid(), std::random_device()()));
    }
    job.launched = !launcher.empty();
    if (job.launched) {
      // A launcher gives its input to one rank only, so the request goes through a file.
      const std::string file = request.log.string() + ".request";
      write_file(file, to_json(message));
      std::vector<std::string> arguments = {"--request", file};
      arguments.insert(arguments.end(), libraries_.begin(), libraries_.end());
      workers_.push_back({std::make_unique<WorkerProcess>(launcher, arguments, request.log), id});
      return id;
    }
    for (int rank = 0; rank < request.ranks; ++rank) {
      Worker& worker = idle_worker(request);
      worker.job = id;
      worker.rank = rank;
      worker.affinity = request.affinity;
      worker.process->send(message.set("rank", rank).set("gpu", worker.gpu));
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
      workers_.remove_if([](const Worker& worker) { return !worker.process; });
    }
  }

  void cancel(JobId id) {
    end_processes(id);
    std::erase_if(events_, [&](const JobEvent& event) { return event.job == id; });
  }

 private:
  Worker& idle_worker(const JobRequest& request) {
    Worker* chosen = nullptr;
    std::vector<int> users(std::max(settings_.gpus, 1));
    for (Worker& worker : workers_) {
      if (!worker.process) continue;
      ++users[worker.gpu];
      if (!worker.job && (chosen == nullptr || worker.affinity == request.affinity)) chosen = &worker;
    }
    if (chosen != nullptr) return *chosen;
    auto process = std::make_unique<WorkerProcess>(std::vector<std::string>{}, libraries_, request.log);
    const auto least_used = static_cast<int>(std::ranges::min_element(users) - users.begin());
    return workers_.emplace_back(Worker{.process = std::move(process), .gpu = least_used});
  }

  void listen(Clock::time_point until) {
    std::vector<pollfd> channels;
    for (const Worker& worker : workers_) {
      channels.push_back({worker.process ? worker.process->descriptor() : -1, POLLIN, 0});
    }
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now()).count();
    if (::poll(channels.data(), channels.size(), std::max<int>(timeout, 0)) <= 0) return;
    auto channel = channels.begin();
    for (Worker& worker : workers_) {
      if ((channel++)->revents == 0 || !worker.process) continue;
      std::vector<Value> replies;
      if (!worker.process->receive(replies)) bury(worker);
      for (const Value& reply : replies) {
        if (worker.job) take(worker, reply);
      }
    }
  }

  void take(Worker& worker, const Value& reply) {
    const JobId id = *worker.job;
    RunningJob& job = jobs_.at(id);
    if (reply.contains("message")) {
      events_.push_back({id, JobEvent::Kind::message, reply["message"], {}});
      return;
    }
    if (!job.launched) worker.job.reset();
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

  void bury(Worker& worker) {
    const int status = worker.process->end();
    worker.process.reset();
    if (!worker.job) return;
    const RunningJob& job = jobs_.at(*worker.job);
    const std::string rank = job.ranks > 1 ? fmt::format("rank {}", worker.rank) : "the worker";
    finish(job.unanswered == 0 ? JobEvent{*worker.job, JobEvent::Kind::done, job.result, {}}
                               : describe_death(*worker.job, job.launched ? "the launcher" : rank, status));
  }

  void end_overdue_jobs() {
    for (auto next = jobs_.begin(); next != jobs_.end();) {
      const auto& [id, job] = *next++;
      if (Clock::now() < job.deadline) continue;
      finish(job.unanswered == 0 ? JobEvent{id, JobEvent::Kind::done, job.result, {}}
                                 : JobEvent{id,
                                            JobEvent::Kind::failed,
                                            {},
                                            fmt::format("it took longer than general.worker.timeout, {} s",
                                                        *settings_.job_timeout)});
    }
  }

  /// Ranks that still work on a job that has ended would wait for the others forever.
  void finish(JobEvent last) {
    end_processes(last.job);
    events_.push_back(std::move(last));
  }

  void end_processes(JobId id) {
    for (Worker& worker : workers_) {
      if (worker.job == id) worker = {};
    }
    jobs_.erase(id);
  }

  const ClassFactory& factory_;
  const Settings& settings_;
  std::function<void()> tick_;
  std::vector<std::string> libraries_;
  std::list<Worker> workers_;
  std::map<JobId, RunningJob> jobs_;
  std::deque<JobEvent> events_;
  JobId next_job_ = 0;
};

WorkerPool::WorkerPool(const ClassFactory& factory, const Settings& settings, std::function<void()> tick)
    : state_(std::make_unique<State>(factory, settings, std::move(tick))) {}
WorkerPool::~WorkerPool() = default;

JobId WorkerPool::submit(const JobRequest& request) { return state_->submit(request); }
std::optional<JobEvent> WorkerPool::wait(Clock::time_point deadline) { return state_->wait({}, deadline); }
void WorkerPool::cancel(JobId job) { state_->cancel(job); }

Value WorkerPool::call(const JobRequest& request) {
  const JobId job = submit(request);
  for (;;) {
    const JobEvent event = *state_->wait(job, Clock::time_point::max());
    if (event.kind == JobEvent::Kind::done) return event.data;
    if (event.kind == JobEvent::Kind::message) continue;
    throw std::runtime_error(fmt::format("{}; see {}", event.error, request.log.string()));
  }
}

}  // namespace vega
