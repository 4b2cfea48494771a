#include "plugins/script_runner/program.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "vega/class_factory.hpp"
#include "vega/descriptor.hpp"
#include "vega/process.hpp"

namespace vega::script {
namespace {

namespace fs = std::filesystem;

/// A progress bar may print without end and never break its line.
constexpr int kLongestLine = 1 << 16;

}  // namespace

Program::Program(std::vector<std::string> command, const fs::path& folder,
                 const std::map<std::string, std::string>& variables) {
  command.insert(command.begin(),
                 {core_library_folder() / "vega" / "script-guard", std::to_string(::getpid())});
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("start", command.front());
  output_.reset(::fdopen(ends[0], "r"));
  const Descriptor theirs(ends[1]);
  // A worker is ended by killing its group, which the guard must outlive to do its work.
  guard_ = spawn(std::move(command), {.output = theirs.get(),
                                      .folder = folder,
                                      .variables = variables,
                                      .group = Launch::Group::own_session});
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
  const int status = wait_for(std::exchange(guard_, 0));
  return WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace vega::script
