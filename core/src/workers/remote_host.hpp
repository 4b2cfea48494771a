#pragma once

#include <mutex>

#include "base/repeater.hpp"
#include "workers/host.hpp"

namespace vega {

/// Each side of a connection speaks this often within `general.cluster.timeout`, even with nothing to say.
inline constexpr int kBeatsPerTimeout = 10;

/// Another machine. A launcher starts an agent there, and carries its standard input and output. The agent
/// runs ordinary workers, so one that dies takes neither the launcher nor other workers with it.
class RemoteHost final : public Host {
 public:
  /// `greeting` is the agent's first message: what it must find on its machine.
  RemoteHost(std::vector<std::string> launcher, Value greeting, std::filesystem::path log, double timeout);

  void start(WorkerId worker, const std::filesystem::path& log) override;
  void send(WorkerId worker, const Value& request) override;
  void end(WorkerId worker) override;
  void watch(std::vector<pollfd>& channels) const override;
  /// Also notices silence, and tries now and then to get a lost machine back.
  void collect(std::span<const pollfd>& polled, std::vector<WorkerNews>& news) override;

  /// Asks the agent to end, so that the launcher can tidy up.
  void dismiss() { tell(Value::Map{{"quit", true}}); }
  [[nodiscard]] bool connected() const { return agent_ != nullptr; }
  /// Why it was last lost.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  void connect();
  void lose(std::string cause);
  void tell(const Value& message);
  void take(const Value& message, std::vector<WorkerNews>& news);

  std::vector<std::string> launcher_;
  Value greeting_;
  std::filesystem::path log_;
  double timeout_;
  std::string trouble_;
  /// When to give it up or, once it is lost, to try again.
  Clock::time_point due_;
  std::mutex telling_;
  std::unique_ptr<WorkerProcess> agent_;
  Repeater beats_;
};

/// The main function of an agent.
int run_agent();

}  // namespace vega
