#include "tests/support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

Words cells_of(const std::string& line) {
  Words cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') {
      quoted = !quoted;
      if (quoted && i > 0 && line[i - 1] == '"') cells.back() += '"';
    } else if (line[i] == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  return cells;
}

testing::AssertionResult shown(const Outcome& outcome) {
  return testing::AssertionFailure() << "status " << outcome.status << "\n" << outcome.out << outcome.err;
}

}  // namespace

Process::Process(Words command, const fs::path& folder) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, (output_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, (output_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  // A shell that runs the tests in the background has them ignore SIGINT.
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  command.insert(command.begin(), {"env", "-C", folder});
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  const int error = posix_spawnp(&id_, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a program");
}

Process::~Process() {
  signal(SIGKILL);
  reap(0);
}

void Process::reap(int options) {
  int status = 0;
  if (status_ || ::waitpid(id_, &status, options) != id_) return;
  status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void Process::signal(int number) const {
  if (!status_) ::kill(id_, number);
}

bool Process::running() {
  reap(WNOHANG);
  return !status_;
}

Outcome Process::wait() {
  reap(0);
  return {status_.value(), read_file(output_ / "out"), read_file(output_ / "err")};
}

std::vector<CsvRow> read_csv(const fs::path& file) {
  std::istringstream in(read_file(file));
  std::string line;
  std::getline(in, line);
  const Words header = cells_of(line);
  std::vector<CsvRow> rows;
  while (std::getline(in, line)) {
    const Words cells = cells_of(line);
    CsvRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < header.size(); ++i) row[header[i]] = cells.at(i);
  }
  return rows;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::vector<pid_t> descendants(pid_t parent) {
  std::vector<pid_t> found = {parent};
  for (std::size_t i = 0; i < found.size(); ++i) {
    std::error_code ended;
    for (fs::directory_iterator thread(fmt::format("/proc/{}/task", found[i]), ended);
         thread != fs::directory_iterator(); thread.increment(ended)) {
      std::ifstream children(thread->path() / "children");
      for (pid_t child = 0; children >> child;) found.push_back(child);
    }
  }
  return {found.begin() + 1, found.end()};
}

bool is_alive(pid_t process) {
  std::ifstream in(fmt::format("/proc/{}/stat", process));
  std::string line;
  return std::getline(in, line) && line.at(line.rfind(')') + 2) != 'Z';
}

fs::path Workplace::write(const fs::path& name, const std::string& content) const {
  write_file(*this / name, content);
  return *this / name;
}

Process Workplace::start(Words arguments) const {
  arguments.insert(arguments.begin(), program());
  return {std::move(arguments), path()};
}

Outcome Workplace::run(const std::string& config, Words more, const std::string& id) const {
  write("config.yaml", config);
  more.insert(more.begin(), {"config.yaml", "-t", id});
  return vega(std::move(more));
}

std::vector<Value> Workplace::events(const std::string& kind, const std::string& id) const {
  std::vector<Value> found;
  std::ifstream in(task(id) / "journal.jsonl");
  for (std::string line; std::getline(in, line) && !in.eof();) {
    Value event = parse_json(line);
    if (kind.empty() || event["event"] == Value(kind)) found.push_back(std::move(event));
  }
  return found;
}

testing::AssertionResult succeeded(const Outcome& outcome) { return ended_with(outcome, 0, {}); }

testing::AssertionResult ended_with(const Outcome& outcome, int status, const Words& phrases) {
  if (outcome.status != status) return shown(outcome);
  for (const std::string& phrase : phrases) {
    if (outcome.err.find(phrase) == std::string::npos) return shown(outcome) << "lacks: " << phrase;
  }
  return testing::AssertionSuccess();
}

}  // namespace vega::test
