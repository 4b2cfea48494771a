// The worker's side: vega-worker [--parent PID] (--exec COMMAND... | --agent | --count-gpus |
// [--request FILE] LIBRARY...)

#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <system_error>

#include "vega/class_factory.hpp"
#include "vega/engine.hpp"
#include "vega/files.hpp"
#include "vega/job.hpp"
#include "vega/log.hpp"
#include "workers/machine.hpp"
#include "workers/remote_host.hpp"

namespace vega {
namespace {

/// Takes along whatever a job has started.
void end_group(int /*signal*/) { ::kill(::getpgrp() == ::getpid() ? 0 : ::getpid(), SIGKILL); }

void die_with(pid_t parent, int signal) {
  ::prctl(PR_SET_PDEATHSIG, signal);
  if (::getppid() != parent) end_group(signal);
}

[[noreturn]] void become(std::span<const std::string> command) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  ::execvp(words[0], words.data());
  throw_errno("start", command[0]);
}

class Server {
 public:
  /// Takes over standard input and output, so that nothing that a job reads or prints can disturb them.
  Server()
      : requests_(::fdopen(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "r")),
        replies_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
    ::dup2(Descriptor("/dev/null", O_RDONLY).get(), STDIN_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    log::use_timed_stderr();
  }

  void load(std::span<const std::string> libraries) {
    for (const std::string& library : libraries) factory_.add(library);
  }
  void reply(const Value& content) const {
    replies_.write(fmt::format("{}{}\n", kReplyMark, to_json(content)), "to vega");
  }

  void serve_all() {
    char* line = nullptr;
    std::size_t capacity = 0;
    while (::getline(&line, &capacity, requests_) > 0) serve(parse_json(line));
    std::free(line);
  }

  void serve(const Value& request) {
    // It must outlive the reply: a transport may wait for the other ranks when it is closed.
    std::unique_ptr<Collective> group;
    const auto who = [&] {
      return group && group->size() > 1 ? fmt::format("rank {}: ", group->rank()) : "";
    };
    try {
      print_to(request["log"].as_string());
      if (request.contains("transport")) {
        group =
            factory_.create<Transport>({request["transport"], {}})
                ->join(request["meeting"].as_string(),
                       request.contains("rank") ? request["rank"].as_int() : 0, request["ranks"].as_int());
      }
      Collective& ranks = group ? *group : alone();
      const Value result = run_within_memory(request, ranks);
      reply(Value::Map{{"rank", ranks.rank()}, {"result", result}});
    } catch (const std::exception& error) {
      const std::string text = who() + error.what();
      log::write(log::Level::error, text);
      // LibTorch appends a stack trace, which the log now has.
      reply(Value::Map{
          {is_fault_of_machine(error) ? "fault" : "error", text.substr(0, text.find("\nException raised"))}});
    }
  }

 private:
  static void print_to(const std::filesystem::path& file) {
    std::fflush(nullptr);
    const Descriptor log(file, O_WRONLY | O_CREAT | O_APPEND);
    ::dup2(log.get(), STDOUT_FILENO);
    ::dup2(log.get(), STDERR_FILENO);
  }

  Value run_within_memory(const Value& request, Collective& ranks) {
    constexpr double kSecondsBetweenLooks = 0.05;
    if (!request.contains("memory")) return run(request, ranks);
    const Repeater watch(kSecondsBetweenLooks, [this, limit = request["memory"].as_int()] {
      const std::int64_t used = memory_in_use();
      if (used <= limit) return;
      const std::string text =
          fmt::format("it took {} MiB, more than general.worker.memory, {} MiB", used >> 20U, limit >> 20U);
      log::write(log::Level::error, text);
      reply(Value::Map{{"error", text}, {"unfit", true}});
      end_group(SIGKILL);
    });
    return run(request, ranks);
  }

  Value run(const Value& request, Collective& ranks) {
    Resources resources{.threads = static_cast<int>(request["threads"].as_int()), .ranks = &ranks};
    if (const std::int64_t gpus = request["gpus"].as_int(); gpus > 0) {
      resources.device =
          fmt::format("cuda:{}", ranks.size() > 1 || !request.contains("gpu") ? ranks.rank() % gpus
                                                                              : request["gpu"].as_int());
    }
    std::unique_ptr<Job>& job = jobs_[request["type"].as_string()];
    if (!job) job = factory_.create<Job>({request["type"], {}});
    const auto report = [&](const Value& message) {
      if (ranks.rank() == 0) reply(Value::Map{{"message", message}});
    };
    return job->run(request["input"], {factory_, resources, report});
  }

  std::FILE* requests_;
  Descriptor replies_;
  ClassFactory factory_;
  std::map<std::string, std::unique_ptr<Job>> jobs_;
};

int count_gpus() {
  const ClassFactory factory = ClassFactory::standard();
  int most = 0;
  for (const auto& engine : factory.create_all<Engine>()) most = std::max(most, engine->gpu_count());
  return most;
}

}  // namespace

Job::~Job() = default;

bool is_fault_of_machine(const std::exception& error) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  if (system == nullptr) return false;
  const int code = system->code().value();
  return code == ENOSPC || code == EDQUOT || code == EROFS || code == EFBIG || code == EIO;
}

int run_worker(const std::vector<std::string>& arguments) {
  std::span<const std::string> rest = arguments;
  const auto take = [&](std::string_view flag, std::size_t words) {
    if (rest.size() < words || rest[0] != flag) return std::string();
    const std::string& last = rest[words - 1];
    rest = rest.subspan(words);
    return last;
  };
  const std::string named_parent = take("--parent", 2);
  const pid_t parent = named_parent.empty() ? ::getppid() : std::stoi(named_parent);
  if (!take("--exec", 1).empty()) {
    die_with(parent, SIGKILL);
    become(rest);
  }
  // Not SIGHUP, which a library under Open MPI takes for itself.
  const int orphaned = SIGRTMAX - 1;
  std::signal(orphaned, end_group);
  die_with(parent, orphaned);

  if (!take("--agent", 1).empty()) return run_agent();
  Server server;
  if (!take("--count-gpus", 1).empty()) {
    server.reply(count_gpus());
    return 0;
  }
  const std::string request = take("--request", 2);
  server.load(rest);
  if (request.empty()) {
    server.serve_all();
  } else {
    server.serve(parse_json(read_file(request)));
  }
  return 0;
}

}  // namespace vega
