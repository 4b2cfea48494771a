// script-guard PARENT COMMAND...
//
// Runs the command, and ends everything that it has started, in whatever session or process group, once it
// has exited, PARENT has died, or SIGTERM comes. The exit status is the command's, as a shell would give it.

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

constexpr int kCannotStart = 127;
constexpr int kSignalled = 128;

void kill_children() {
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(process.filename().c_str(), nullptr, 10));
    if (id == 0) continue;
    // "id (name) state parent ...", where the name may hold anything.
    std::string stat;
    std::getline(std::ifstream(process / "stat"), stat, '\0');
    const std::size_t name_end = stat.rfind(") ");
    if (name_end != std::string::npos && std::stoi(stat.substr(name_end + 4)) == ::getpid())
      ::kill(id, SIGKILL);
  }
}

/// The children of each one that ends become ours, and are the next to go.
void end_descendants() {
  for (pid_t ended = 0; (ended = ::waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    kill_children();
    ::wait(nullptr);
  }
}

[[noreturn]] void become(char** command) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  // Python restores these for its own children too; vega may have been started with them ignored.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  ::execv(command[0], command);
  std::perror(command[0]);
  ::_exit(kCannotStart);
}

int await(pid_t script, const sigset_t& signals) {
  for (int number = 0; ::sigwait(&signals, &number) == 0 && number == SIGCHLD;) {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == script) return WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }
  return kSignalled + SIGTERM;
}

}  // namespace

int main(int count, char** arguments) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGTERM, SIGHUP, SIGINT}) sigaddset(&signals, number);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (count < 3 || std::to_string(::getppid()) != arguments[1]) return kCannotStart;

  const pid_t script = ::fork();
  if (script == 0) become(arguments + 2);
  const int status = script < 0 ? kCannotStart : await(script, signals);
  end_descendants();
  return status;
}
