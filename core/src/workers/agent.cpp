// Runs workers on another machine, as vega says through a launcher.

#include <csignal>

#include "data/need.hpp"
#include "vega/files.hpp"
#include "vega/journal.hpp"
#include "vega/log.hpp"
#include "workers/machine.hpp"
#include "workers/remote_host.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

void check_machine(const Value& greeting, int gpus) {
  if (greeting["version"] != Value(VEGA_VERSION))
    throw InputError(fmt::format("it has vega {}, not {}", VEGA_VERSION, greeting["version"]));
  if (greeting["gpus"].as_bool() && gpus == 0) throw InputError("it has no GPU");
  const fs::path journal = greeting["journal"].as_string();
  if (Journal::header(journal) != greeting["header"]) {
    throw InputError(fmt::format("it does not see {}; the task folder must be on shared storage",
                                 journal.parent_path().string()));
  }
  fs::current_path(greeting["folder"].as_string());
  ClassFactory factory;
  for (const Value& library : greeting["libraries"].as_list()) factory.add(library.as_string());
  for (const Value& need : greeting["data"].as_list()) {
    if (open_data(factory, need, usable_cores()) != need["fingerprint"].as_string())
      throw InputError(fmt::format("its copy of the data of the step '{}' differs", need["step"]));
  }
}

class Agent {
 public:
  void run() {
    while (orders_.empty()) {
      if (!from_vega_.read(STDIN_FILENO, "", orders_)) return;
    }
    const Value greeting = orders_.front();
    const double timeout = greeting["timeout"].as_double();
    const Repeater beats(timeout / kBeatsPerTimeout, [this] { say(Value::Map{}); });
    try {
      const int gpus = greeting["gpus"].as_bool() ? visible_gpus() : 0;
      check_machine(greeting, gpus);
      say(Value::Map{{"cores", usable_cores()}, {"gpus", gpus}});
      LocalHost host(Codec<std::vector<std::string>>::read(greeting["libraries"]));
      // Its workers must be gone by the time that vega gives their trials to others.
      serve(host, timeout * 0.7);
    } catch (const std::exception& error) {
      say(Value::Map{{"error", error.what()}});
    }
  }

 private:
  void serve(LocalHost& host, double patience) {
    for (Clock::time_point due = seconds_after(Clock::now(), patience);;) {
      std::vector<pollfd> channels = {{STDIN_FILENO, POLLIN, 0}};
      host.watch(channels);
      poll_until(channels, due);
      std::vector<WorkerNews> news;
      std::span<const pollfd> polled = std::span(channels).subspan(1);
      host.collect(polled, news);
      for (const auto& [worker, reply, status] : news)
        say(Value::Map{{"worker", worker}, {status ? "status" : "reply", status ? Value(*status) : reply}});

      if (channels.front().revents == 0) {
        if (Clock::now() < due) continue;
        // The launcher's daemon would keep trying to reach its master for a quarter of an hour.
        if (::getppid() == daemon_) ::kill(daemon_, SIGKILL);
        return;
      }
      orders_.clear();
      if (!from_vega_.read(STDIN_FILENO, "", orders_)) return;
      due = seconds_after(Clock::now(), patience);
      for (const Value& order : orders_) {
        if (order.contains("quit")) return;
        if (order.contains("start")) host.start(order["worker"].as_int(), order["start"].as_string());
        if (order.contains("send")) host.send(order["worker"].as_int(), order["send"]);
        if (order.contains("end")) host.end(order["worker"].as_int());
      }
    }
  }

  void say(const Value& message) {
    const std::scoped_lock lock(saying_);
    fmt::print("{}{}\n", kReplyMark, to_json(message));
    std::fflush(stdout);
  }

  pid_t daemon_ = ::getppid();
  LineReader from_vega_;
  std::vector<Value> orders_;
  std::mutex saying_;
};

}  // namespace

int run_agent() {
  log::use_timed_stderr();
  Agent().run();
  return 0;
}

}  // namespace vega
