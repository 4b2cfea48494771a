#include "workers/cluster.hpp"

#include <algorithm>

#include "vega/journal.hpp"
#include "vega/log.hpp"
#include "workers/machine.hpp"

namespace vega {
namespace {

constexpr double kLookSeconds = 0.1;
constexpr double kFarewellSeconds = 1.5;

std::vector<std::string> libraries_of(const ClassFactory& factory) {
  const std::vector<std::filesystem::path> libraries = factory.libraries();
  return {libraries.begin(), libraries.end()};
}

}  // namespace

Cluster::Cluster(const ClassFactory& factory, const Settings& settings)
    : factory_(factory), settings_(settings), local_(libraries_of(factory)), hosts_{&local_} {
  local_.cores = settings.cores;
  local_.gpus = settings.gpus;
}

Cluster::~Cluster() {
  for (RemoteHost& host : remotes_) host.dismiss();
  const Clock::time_point end = seconds_after(Clock::now(), kFarewellSeconds);
  const auto lingers = [](const RemoteHost& host) { return host.ready; };
  try {
    while (std::ranges::any_of(remotes_, lingers) && Clock::now() < end) poll(end);
  } catch (const std::exception& error) {
    log::debug("{}", error.what());
  }
}

void Cluster::find_interface() {
  const Settings::Cluster& given = settings_.cluster;
  interface_ = given.interface;
  if (given.master.is_null()) return;
  const std::string own = interface_with(given.master.as_string());
  if (own.empty()) {
    throw InputError(given.master.origin(), "{} is no address of this machine; start vega on the master",
                     given.master);
  }
  // A host's own name often resolves to loopback, which would reach no other.
  if (interface_.empty() && own != "lo") interface_ = own;
}

void Cluster::connect(const TaskFolder& task, const Value& data, const std::function<void()>& tick) {
  const std::vector<Value>& others = settings_.cluster.others;
  if (others.empty()) return;
  find_interface();
  const Value greeting = Value::Map{{"version", VEGA_VERSION},
                                    {"gpus", settings_.gpus > 0},
                                    {"journal", task.journal().string()},
                                    {"header", Journal::header(task.journal())},
                                    {"folder", std::filesystem::current_path().string()},
                                    {"libraries", Value::list_of(libraries_of(factory_))},
                                    {"data", data}};
  for (const Value& other : others) {
    const std::string& name = other.as_string();
    hosts_.push_back(&remotes_.emplace_back(launcher({{name, 1}}, true), greeting,
                                            task.logs() / ("host_" + name + ".log"),
                                            settings_.cluster.timeout));
    hosts_.back()->name = name;
  }
  while (!std::ranges::all_of(remotes_, &Host::ready)) {
    tick();
    poll(seconds_after(Clock::now(), kLookSeconds));
    for (std::size_t i = 0; i < remotes_.size(); ++i) {
      if (remotes_[i].connected()) continue;
      throw InputError(others[i].origin(), "cannot use the host {}: {}", others[i], remotes_[i].trouble());
    }
  }
  for (const Host* host : hosts_)
    log::info("host {}: {} cores, {} GPUs", host->name, host->cores, host->gpus);
}

std::vector<std::string> Cluster::launcher(std::vector<Placement::Share> shares, bool takes_input) const {
  return factory_.create<Transport>({settings_.cluster.launcher, {}})
      ->launcher({.shares = std::move(shares),
                  .one_machine = settings_.cluster.others.empty(),
                  .takes_input = takes_input,
                  .interface = interface_,
                  .remote_shell = settings_.cluster.remote_shell,
                  .timeout = settings_.cluster.timeout});
}

std::vector<WorkerNews> Cluster::poll(Clock::time_point until) {
  std::vector<pollfd> channels;
  for (const Host* host : hosts_) host->watch(channels);
  poll_until(channels, until);
  std::vector<WorkerNews> news;
  std::span<const pollfd> polled = channels;
  for (Host* host : hosts_) host->collect(polled, news);
  return news;
}

std::vector<WorkerNews> Cluster::listen(Clock::time_point until, std::vector<const Host*>& lost) {
  std::vector<int> was_ready(remotes_.size());
  std::ranges::transform(remotes_, was_ready.begin(), &Host::ready);
  std::vector<WorkerNews> news = poll(until);
  for (std::size_t i = 0; i < remotes_.size(); ++i) {
    const RemoteHost& host = remotes_[i];
    if (host.ready && was_ready[i] == 0) log::info("the host {} is back", host.name);
    if (host.ready || was_ready[i] == 0) continue;
    log::warn("the host {} is lost: {}; the others take over its work", host.name, host.trouble());
    lost.push_back(&host);
  }
  return news;
}

}  // namespace vega
