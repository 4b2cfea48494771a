#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "vega/class_factory.hpp"
#include "vega/settings.hpp"
#include "vega/task_folder.hpp"

namespace vega {

using Clock = std::chrono::steady_clock;
using JobId = std::int64_t;

inline Clock::time_point seconds_after(Clock::time_point start, double seconds) {
  return start + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}
inline double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

/// The run was asked to stop.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("stopped") {}
  ~Interrupted() override;
};

struct JobRequest {
  /// The name of a `Job` class.
  std::string type;
  Value input;
  /// Gets what the job logs and prints.
  std::filesystem::path log;
  /// For each rank.
  int threads = 1;
  int ranks = 1;
  /// A worker that last ran a job with this tag is preferred.
  std::string affinity;
  /// Whether a job of one rank must run on this machine.
  bool local = false;
};

struct JobEvent {
  enum class Kind : std::uint8_t {
    message,
    done,
    /// It threw, or ran out of time.
    failed,
    /// Its process ended by a fault of its own.
    crashed,
    /// Its process was ended from outside.
    killed,
    /// A machine that it ran on is gone.
    lost,
  };
  JobId job = 0;
  Kind kind = Kind::message;
  Value data;
  std::string error;
};

/// A job that is killed so often is likelier out of memory than unlucky.
inline constexpr int kMostKills = 3;

/// Long-lived worker processes, started as jobs need them. They die with this object, and with this process.
class WorkerPool {
 public:
  /// `tick` is called several times a second while the pool waits, and may throw to end the wait.
  WorkerPool(const ClassFactory& factory, const Settings& settings, std::function<void()> tick);
  ~WorkerPool();

  /// Brings in the other machines of `general.cluster`. One that lacks the program, a plugin or the task
  /// folder is an InputError. So is one on which a dataset in `data` has another
  /// `fingerprint`.
  void connect(const TaskFolder& task, const Value& data);
  /// This machine, and the others that are not lost.
  [[nodiscard]] int ready_hosts() const;

  /// Starts a job at once. The caller limits how many run.
  JobId submit(const JobRequest& request);
  /// The machine of a running job's first rank.
  [[nodiscard]] std::string host_of(JobId job) const;
  /// The next event of any job, or nothing once `deadline` has come. A job's last event is not a message.
  /// A fault of the machine, such as a full disk, is thrown instead.
  std::optional<JobEvent> wait(Clock::time_point deadline = Clock::time_point::max());
  /// Ends a job's processes. It has no more events.
  void cancel(JobId job);
  /// Runs a job to its end, again if it is killed, and returns its result, or throws. Other jobs' events are
  /// kept for `wait`.
  Value call(JobRequest request);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace vega
