#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "vega/config.hpp"
#include "vega/journal.hpp"
#include "vega/task_folder.hpp"

namespace vega {

struct PipelineOptions {
  ConfigSources config;
  std::vector<std::filesystem::path> plugins;
  /// Continue `general.task.task_id`, or else the latest task that was started from the same config path.
  bool resume = false;
  /// Continue `general.task.task_id` if that task exists, and else start it.
  bool resume_or_start = false;
  /// With `resume`: set this step and those after it aside, and do them again.
  std::string restart;
  /// Sees each event as the journal gets it.
  Journal::Sink on_event;
  /// Asked several times a second; once it says so, `run` throws `Interrupted`.
  std::function<bool()> should_stop;
};

class Pipeline {
 public:
  /// Reads and checks everything, and writes nothing. Whatever is wrong is an InputError.
  explicit Pipeline(PipelineOptions options);
  ~Pipeline();

  [[nodiscard]] const TaskFolder& task() const;
  /// The steps with their trials and epochs, for the user.
  [[nodiscard]] std::string describe() const;
  /// Runs the steps that are not finished, and returns the models of the last.
  std::vector<Handover> run();

 private:
  class Runner;
  std::unique_ptr<Runner> runner_;
};

}  // namespace vega
