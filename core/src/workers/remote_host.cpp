#include "workers/remote_host.hpp"

namespace vega {
namespace {

/// For the launcher to log in and start the agent.
constexpr double kStartSeconds = 30;

}  // namespace

RemoteHost::RemoteHost(std::vector<std::string> launcher, Value greeting, std::filesystem::path log,
                       double timeout)
    : launcher_(std::move(launcher)),
      greeting_(std::move(greeting.set("timeout", timeout))),
      log_(std::move(log)),
      timeout_(timeout),
      beats_(timeout / kBeatsPerTimeout, [this] { tell(Value::Map{}); }) {
  ready = false;
  connect();
}

void RemoteHost::connect() {
  const std::scoped_lock lock(telling_);
  agent_ = std::make_unique<WorkerProcess>(launcher_, std::vector<std::string>{"--agent"}, log_);
  agent_->send(greeting_);
  due_ = seconds_after(Clock::now(), kStartSeconds + timeout_);
}

void RemoteHost::lose(std::string cause) {
  // First, since that frees a thread that waits to send.
  agent_->end();
  const std::scoped_lock lock(telling_);
  agent_.reset();
  ready = false;
  trouble_ = std::move(cause);
  due_ = seconds_after(Clock::now(), 2 * timeout_);
}

void RemoteHost::tell(const Value& message) {
  const std::scoped_lock lock(telling_);
  if (agent_) agent_->send(message);
}

void RemoteHost::start(WorkerId worker, const std::filesystem::path& log) {
  tell(Value::Map{{"worker", worker}, {"start", log.string()}});
}
void RemoteHost::send(WorkerId worker, const Value& request) {
  tell(Value::Map{{"worker", worker}, {"send", request}});
}
void RemoteHost::end(WorkerId worker) { tell(Value::Map{{"worker", worker}, {"end", true}}); }

void RemoteHost::watch(std::vector<pollfd>& channels) const {
  channels.push_back({agent_ ? agent_->descriptor() : -1, POLLIN, 0});
}

void RemoteHost::collect(std::span<const pollfd>& polled, std::vector<WorkerNews>& news) {
  const bool speaks = polled.front().revents != 0;
  polled = polled.subspan(1);
  if (speaks) {
    std::vector<Value> messages;
    if (!agent_->receive(messages)) return lose(fmt::format("its launcher ended; see {}", log_.string()));
    for (const Value& message : messages) take(message, news);
  } else if (Clock::now() >= due_) {
    agent_ ? lose(fmt::format("it does not answer; see {}", log_.string())) : connect();
  }
}

void RemoteHost::take(const Value& message, std::vector<WorkerNews>& news) {
  if (!agent_) return;
  due_ = seconds_after(Clock::now(), timeout_);
  if (message.contains("error")) {
    lose(message["error"].as_string());
  } else if (message.contains("cores")) {
    cores = static_cast<int>(message["cores"].as_int());
    gpus = static_cast<int>(message["gpus"].as_int());
    ready = true;
  } else if (message.contains("status")) {
    news.push_back({message["worker"].as_int(), {}, message["status"].as_int()});
  } else if (message.contains("reply")) {
    news.push_back({message["worker"].as_int(), message["reply"]});
  }
}

}  // namespace vega
