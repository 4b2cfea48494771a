#include "pipesteps/pruning/latency.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <sstream>

#include "vega/error.hpp"
#include "vega/files.hpp"

namespace vega::pruning {
namespace {

namespace fs = std::filesystem;

/// The search ends when a share that is fast enough and one that is not are within this ratio.
constexpr double kNearEnough = 1.04;
/// Time falls more slowly than operations do, so each try goes this much further than it would have to.
constexpr double kOvershoot = 0.8;

/// Returns the status as `waitpid` gives it.
int run(std::vector<std::string>& command, const fs::path& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw std::runtime_error(
        fmt::format("latency_command cannot start {}: {}", words[0], std::strerror(error)));
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

std::string_view last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  text.remove_prefix(text.find_last_of("\r\n") + 1);
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t")));
}

}  // namespace

double time_by_command(std::vector<std::string> command, const fs::path& model) {
  const std::vector<std::string> given = command;
  for (std::string& word : command) boost::replace_all(word, "{model}", model.string());
  if (command == given) command.push_back(model);
  const fs::path output = fs::path(model).replace_extension(".txt");
  if (const int status = run(command, output); status != 0) {
    throw std::runtime_error(WIFEXITED(status)
                                 ? fmt::format("latency_command ended with status {}", WEXITSTATUS(status))
                                 : fmt::format("latency_command was ended by signal {}", WTERMSIG(status)));
  }
  const std::string printed = read_file(output);
  const std::string_view line = last_line(printed);
  double milliseconds = 0;
  const char* end = std::from_chars(line.begin(), line.end(), milliseconds).ptr;
  if (end == line.end() && std::isfinite(milliseconds) && milliseconds > 0) return milliseconds;
  throw std::runtime_error(fmt::format(
      "the last line that latency_command prints must be the milliseconds alone, above 0; it was {:?}",
      line.substr(0, 100)));
}

bool is_program(const std::string& name) {
  const auto runs = [](const fs::path& file) {
    return ::access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file);
  };
  if (name.find('/') != std::string::npos) return runs(name);
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (runs(fs::path(folder) / name)) return true;
  }
  return false;
}

Timing largest_within(double limit, double least, double most, const std::function<double(double)>& time) {
  Timing slow{most, time(most)};
  Timing fast = slow;
  while (fast.milliseconds > limit && fast.share > least) {
    slow = fast;
    fast.share = std::max(least, kOvershoot * slow.share * limit / slow.milliseconds);
    fast.milliseconds = time(fast.share);
  }
  while (fast.milliseconds <= limit && slow.share > kNearEnough * fast.share) {
    const double share = std::sqrt(fast.share * slow.share);
    const double milliseconds = time(share);
    (milliseconds <= limit ? fast : slow) = {share, milliseconds};
  }
  return fast;
}

}  // namespace vega::pruning
