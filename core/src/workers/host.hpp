#pragma once

#include <poll.h>

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "vega/worker_pool.hpp"
#include "workers/process.hpp"

namespace vega {

using WorkerId = std::int64_t;

/// A worker's reply, or its end.
struct WorkerNews {
  WorkerId worker = 0;
  Value reply;
  /// As `waitpid` gives it.
  std::optional<int> status;
};

/// A machine with worker processes on it.
class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual void start(WorkerId worker, const std::filesystem::path& log) = 0;
  virtual void send(WorkerId worker, const Value& request) = 0;
  /// The worker has no more news, or only what was on its way.
  virtual void end(WorkerId worker) = 0;

  /// Adds what is to be polled.
  virtual void watch(std::vector<pollfd>& channels) const = 0;
  /// Takes its own channels off the front of those that have been polled, and adds what they say.
  virtual void collect(std::span<const pollfd>& polled, std::vector<WorkerNews>& news) = 0;

  /// What a launcher calls it.
  std::string name = "localhost";
  int cores = 1;
  int gpus = 0;
  /// While it is not, it has no workers and takes none.
  bool ready = true;
};

class LocalHost final : public Host {
 public:
  explicit LocalHost(std::vector<std::string> libraries) : libraries_(std::move(libraries)) {}

  void start(WorkerId worker, const std::filesystem::path& log) override;
  /// Starts a launcher, whose ranks all serve one request.
  void launch(WorkerId worker, const std::vector<std::string>& launcher, const Value& request,
              const std::filesystem::path& log);
  void send(WorkerId worker, const Value& request) override;
  void end(WorkerId worker) override { processes_.erase(worker); }
  void watch(std::vector<pollfd>& channels) const override;
  void collect(std::span<const pollfd>& polled, std::vector<WorkerNews>& news) override;

 private:
  std::vector<std::string> libraries_;
  std::map<WorkerId, WorkerProcess> processes_;
};

/// Waits until one of the channels has something, or until the time has come.
void poll_until(std::span<pollfd> channels, Clock::time_point until);

}  // namespace vega
