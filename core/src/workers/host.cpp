#include "workers/host.hpp"

#include <algorithm>

#include "vega/files.hpp"

namespace vega {

void LocalHost::start(WorkerId worker, const std::filesystem::path& log) {
  processes_.try_emplace(worker, std::vector<std::string>{}, libraries_, log);
}

void LocalHost::launch(WorkerId worker, const std::vector<std::string>& launcher, const Value& request,
                       const std::filesystem::path& log) {
  // A launcher gives its input to one rank only, so the request goes through a file.
  const std::string file = log.string() + ".request";
  write_file(file, to_json(request));
  std::vector<std::string> arguments = {"--request", file};
  arguments.insert(arguments.end(), libraries_.begin(), libraries_.end());
  processes_.try_emplace(worker, launcher, arguments, log);
}

void LocalHost::send(WorkerId worker, const Value& request) {
  if (const auto found = processes_.find(worker); found != processes_.end()) found->second.send(request);
}

void LocalHost::watch(std::vector<pollfd>& channels) const {
  for (const auto& [id, process] : processes_) channels.push_back({process.descriptor(), POLLIN, 0});
}

void LocalHost::collect(std::span<const pollfd>& polled, std::vector<WorkerNews>& news) {
  for (auto next = processes_.begin(); next != processes_.end(); polled = polled.subspan(1)) {
    auto& [id, process] = *next++;
    if (polled.front().revents == 0) continue;
    std::vector<Value> replies;
    const bool lives = process.receive(replies);
    for (Value& reply : replies) news.push_back({id, std::move(reply)});
    if (lives) continue;
    news.push_back({id, {}, process.end()});
    end(id);
  }
}

void poll_until(std::span<pollfd> channels, Clock::time_point until) {
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now()).count();
  ::poll(channels.data(), channels.size(), std::max<int>(timeout, 0));
}

}  // namespace vega
