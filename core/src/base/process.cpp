#include "vega/process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ranges>

#include "vega/descriptor.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto runs = [](const fs::path& file) {
    return ::access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file);
  };
  if (name.find('/') != std::string::npos)
    return runs(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const std::string_view path = environment("PATH");
  for (const auto folder : std::views::split(path.empty() ? "/usr/bin:/bin" : path, ':')) {
    const fs::path file = fs::path(folder.begin(), folder.end()) / name;
    if (runs(file)) return fs::absolute(file);
  }
  return {};
}

pid_t spawn(std::vector<std::string> command, const Launch& launch) {
  std::vector<std::string> variables = environment_with(launch.variables);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (launch.input) posix_spawn_file_actions_adddup2(&files, *launch.input, STDIN_FILENO);
  if (launch.output) posix_spawn_file_actions_adddup2(&files, *launch.output, STDOUT_FILENO);
  if (launch.errors) posix_spawn_file_actions_adddup2(&files, *launch.errors, STDERR_FILENO);
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&files, launch.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (launch.group == Launch::Group::own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  if (launch.group == Launch::Group::own_session) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &files, &attributes,
                                 pointers_to(command).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) throw_errno("start", command[0]);
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

}  // namespace vega
