#include "plugins/script_runner/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ranges>
#include <system_error>

#include "vega/class_factory.hpp"

namespace vega::script {
namespace {

namespace fs = std::filesystem;

/// A progress bar may print without end and never break its line.
constexpr int kLongestLine = 1 << 16;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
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

std::optional<fs::path> find_program(const std::string& name) {
  const auto runs = [](const fs::path& file) {
    return ::access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file);
  };
  if (name.find('/') != std::string::npos)
    return runs(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const char* path = std::getenv("PATH");
  for (const auto folder :
       std::views::split(std::string_view(path != nullptr ? path : "/usr/bin:/bin"), ':')) {
    const fs::path file = fs::path(folder.begin(), folder.end()) / name;
    if (runs(file)) return fs::absolute(file);
  }
  return {};
}

Program::Program(std::vector<std::string> command, const fs::path& folder,
                 const std::map<std::string, std::string>& variables) {
  command.insert(command.begin(),
                 {core_library_folder() / "vega" / "script-guard", std::to_string(::getpid())});
  std::vector<std::string> environment = environment_with(variables);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  output_.reset(::fdopen(ends[0], "r"));

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addchdir_np(&files, folder.c_str());
  // A worker is ended by killing its group, which the guard must outlive to do its work.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawn(&guard_, command.front().c_str(), &files, &attributes,
                                pointers_to(command).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  ::close(ends[1]);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
}

Program::~Program() {
  if (guard_ == 0) return;
  ::kill(guard_, SIGTERM);
  wait();
}

std::optional<std::string> Program::read_line() {
  std::array<char, kLongestLine> line;
  if (std::fgets(line.data(), kLongestLine, output_.get()) == nullptr) return {};
  std::fputs(line.data(), stderr);
  return line.data();
}

int Program::wait() {
  constexpr int kSignalled = 128;
  int status = 0;
  while (::waitpid(guard_, &status, 0) < 0 && errno == EINTR) continue;
  guard_ = 0;
  return WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace vega::script
