#pragma once

#include <deque>

#include "vega/collective.hpp"
#include "workers/remote_host.hpp"

namespace vega {

/// The machines of a run: this one, and those of `general.cluster`.
class Cluster {
 public:
  Cluster(const ClassFactory& factory, const Settings& settings);
  ~Cluster();

  /// Starts an agent on each other machine. One that cannot take part is an InputError.
  void connect(const TaskFolder& task, const Value& data, const std::function<void()>& tick);

  [[nodiscard]] LocalHost& local() { return local_; }
  /// This machine is the first.
  [[nodiscard]] const std::vector<Host*>& hosts() const { return hosts_; }
  /// The command that starts ranks on these machines, or empty if they are ordinary workers.
  [[nodiscard]] std::vector<std::string> launcher(std::vector<Placement::Share> shares,
                                                  bool takes_input) const;

  /// Waits for news until the time has come, and adds the machines that it has lost meanwhile to `lost`.
  std::vector<WorkerNews> listen(Clock::time_point until, std::vector<const Host*>& lost);

 private:
  std::vector<WorkerNews> poll(Clock::time_point until);
  void find_interface();

  const ClassFactory& factory_;
  const Settings& settings_;
  std::string interface_;
  LocalHost local_;
  std::deque<RemoteHost> remotes_;
  std::vector<Host*> hosts_;
};

}  // namespace vega
