#include <algorithm>
#include <atomic>
#include <csignal>

#include "commands.hpp"
#include "vega/log.hpp"
#include "vega/worker_pool.hpp"

namespace vega::app {
namespace {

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

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=./:,@").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return text + "'";
}

std::string resume_command(const std::vector<std::string>& words, const std::string& task) {
  std::string command;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "-t" || word == "--task_id" || word == "--restart") {
      ++i;
    } else if (word != "-r" && word != "--resume" && !word.starts_with("--task_id=") &&
               !word.starts_with("--restart=")) {
      command += quoted(word) + " ";
    }
  }
  return command + "--resume -t " + quoted(task);
}

}  // namespace

int run_command(PipelineOptions options, bool dry_run, const std::vector<std::string>& words) {
  options.should_stop = [] { return stop_signal != 0; };
  Pipeline pipeline(std::move(options));
  if (dry_run) {
    fmt::print("{}\n", pipeline.describe());
    return 0;
  }
  catch_stop_signals();
  try {
    for (const Handover& model : pipeline.run()) {
      if (!model.weights.empty()) fmt::print("model: {}\n", model.weights.string());
    }
    return 0;
  } catch (const Interrupted&) {
    fmt::print(stderr, "stopped; to go on: {}\n", resume_command(words, pipeline.task_id()));
    return 128 + stop_signal;
  }
}

}  // namespace vega::app
