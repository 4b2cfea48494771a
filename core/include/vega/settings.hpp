#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "vega/log.hpp"
#include "vega/schema.hpp"

namespace vega {

/// The `general` section, with its defaults worked out for this machine.
struct Settings {
  struct TaskPaths {
    std::filesystem::path base = "tasks";
    std::string id;
    std::string output = "output";
    std::string logs = "logs";
    std::string workers = "workers/[step_name]/[worker_id]";
    std::filesystem::path backup;
  };

  struct Cluster {
    /// The name of a `Transport` class.
    Value launcher;
    /// This machine's address, or null, and the other machines.
    Value master;
    std::vector<Value> others;
    std::string interface;
    std::string remote_shell;
    /// The seconds of silence after which a machine counts as lost.
    double timeout = 30;
  };

  static Settings read(const Value& general);
  static Declaration declaration();

  std::int64_t seed = 0;
  TaskPaths task;
  std::vector<std::filesystem::path> plugins;
  log::Level log_level = log::Level::info;

  /// The cores that this process may use, and the GPUs that the run does.
  int cores = 1;
  int gpus = 0;
  /// The bytes that trials on this machine may take together.
  std::int64_t memory = 0;
  /// This one included. For planning, the others are taken to be like it.
  int hosts = 1;
  /// Concurrent trials of a search, on all machines.
  int workers = 1;
  /// For each trial or rank. Absent, the cores are shared out among those that run.
  std::optional<int> threads;
  bool parallel_fully_train = false;
  Cluster cluster;

  /// In seconds: of the whole invocation, and of one job.
  std::optional<double> time_limit;
  std::optional<double> job_timeout;
  /// In bytes, for one worker.
  std::optional<std::int64_t> job_memory;
  Value quota;
  /// Runs a script whose name ends with `.py`.
  std::string python_command = "python3";
  bool clean_worker_dir = true;
  bool skip_trainer_error = true;
};

}  // namespace vega
