#include <thread>

#include "monitor_commands.hpp"
#include "vega/files.hpp"
#include "vega/summary.hpp"

namespace vega::app {

void stop_command(const std::string& task) {
  using namespace std::chrono_literals;
  constexpr auto kPatience = 60s;
  const std::filesystem::path root = find_task(task);
  const bool was_running = TaskView::load(root).live;
  if (was_running) write_file(stop_request_in(root), "");
  // The lock answers for a run on this machine, without reading a journal that may be long.
  const auto is_running = [&] { return is_locked(root) || TaskView::load(root).live; };
  for (const auto start = std::chrono::steady_clock::now(); was_running && is_running();) {
    if (std::chrono::steady_clock::now() - start > kPatience) {
      throw std::runtime_error(fmt::format(
          "the task has not stopped within {} s. The request stands; 'vega status {}' names its process",
          kPatience.count(), shell_word(task)));
    }
    std::this_thread::sleep_for(20ms);
  }
  if (was_running) std::filesystem::remove(stop_request_in(root));
  const Value headline = read_headline(root);
  fmt::print("task {}: {}{}\n", headline["task"], headline["status"],
             was_running ? "" : "; it was not running");
}

}  // namespace vega::app
