#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <thread>

#include "commands.hpp"
#include "monitor_commands.hpp"
#include "vega/log.hpp"
#include "vega/task_view.hpp"
#include "vega/worker_pool.hpp"

namespace vega::app {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::atomic<int> stop_signal = 0;

void note_signal(int signal) { stop_signal = signal; }

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  // A second signal of the same kind ends the program at once.
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) ::sigaction(signal, &action, nullptr);
  // A reader of our output that goes away, or a limit on file size, is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::string resume_command(const std::vector<std::string>& words, const std::string& task) {
  std::string command;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "-t" || word == "--task_id" || word == "--restart") {
      ++i;
    } else if (word != "-r" && word != "--resume" && word != "--resume-or-start" &&
               !word.starts_with("--task_id=") && !word.starts_with("--restart=")) {
      command += shell_word(word) + " ";
    }
  }
  return command + "--resume -t " + shell_word(task);
}

int say_stopped(const std::string& resume) {
  log::set_footer({});
  std::fputs(fmt::format("stopped; to go on: {}\n", resume).c_str(), stderr);
  return 128 + stop_signal;
}

/// Takes the request of `vega stop` for a SIGTERM. A run that is too busy to notice a stop, as while it
/// decodes data, is ended outright, which its state survives.
void watch_for_stop(const std::stop_token& run_over, const fs::path& request, const std::string& resume) {
  constexpr auto kGrace = 4s;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto ends_within = [&](auto time) {
    return std::condition_variable_any().wait_for(lock, run_over, time,
                                                  [&] { return run_over.stop_requested(); });
  };
  for (std::error_code unreadable; stop_signal == 0;) {
    if (ends_within(100ms)) return;
    if (fs::exists(request, unreadable)) stop_signal = SIGTERM;
  }
  if (!ends_within(kGrace)) ::_exit(say_stopped(resume));
}

std::vector<Handover> run_until_stopped(Pipeline& pipeline, const std::string& resume) {
  const fs::path request = stop_request_in(pipeline.task().root());
  // One that is there already was meant for an earlier run.
  std::error_code absent;
  if (!is_locked(pipeline.task().root())) fs::remove(request, absent);
  catch_stop_signals();
  const std::jthread watcher(watch_for_stop, request, resume);
  return pipeline.run();
}

void say_what_next(const TaskFolder& task, const std::vector<Handover>& models, const std::string& program) {
  if (const fs::path bundle = task.output() / "model"; fs::exists(bundle)) {
    fmt::print("model: {}\nnext: {} predict {} INPUT\n", bundle.string(), shell_word(program),
               shell_path(bundle));
    return;
  }
  for (const Handover& model : models) {
    if (!model.weights.empty()) fmt::print("model: {}\n", model.weights.string());
  }
  fmt::print("next: {} status {} --json\n", shell_word(program), shell_path(task.root()));
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=./:,@").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return text + "'";
}

std::string shell_path(const fs::path& path) {
  const std::string relative = path.lexically_relative(fs::current_path());
  return shell_word(relative.starts_with("..") || relative.starts_with('-') ? path.string() : relative);
}

int run_command(PipelineOptions options, bool dry_run, const std::vector<std::string>& words) {
  bool began = false;
  options.should_stop = [] { return stop_signal != 0; };
  options.on_event = [&](const Value& event) { began = began || event["event"] == Value("run"); };
  Pipeline pipeline(std::move(options));
  if (dry_run) {
    fmt::print("{}\n", pipeline.describe());
    return 0;
  }
  const std::string resume = resume_command(words, pipeline.task().id());
  try {
    say_what_next(pipeline.task(), run_until_stopped(pipeline, resume), words.front());
    return 0;
  } catch (const Interrupted&) {
    return say_stopped(resume);
  } catch (const std::exception& error) {
    if (!began) throw;
    log::write(log::Level::error,
               fmt::format("{}\nonce that is mended, go on with: {}", error.what(), resume));
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace vega::app
