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

  static Settings read(const Value& general);
  static std::vector<FieldInfo> fields();

  std::int64_t seed = 0;
  TaskPaths task;
  std::vector<std::filesystem::path> plugins;
  log::Level log_level = log::Level::info;

  /// The cores that this process may use, and the GPUs that the run does.
  int cores = 1;
  int gpus = 0;
  /// Concurrent trials of a search.
  int workers = 1;
  /// For each trial or rank. Absent, the cores are shared out among those that run.
  std::optional<int> threads;
  bool parallel_fully_train = false;
  /// `local` or `mpi`.
  std::string launcher = "local";

  /// In seconds: of the whole invocation, and of one job.
  std::optional<double> time_limit;
  std::optional<double> job_timeout;
  Value quota;
  /// Runs a script whose name ends with `.py`.
  std::string python_command = "python3";
  bool clean_worker_dir = true;
  bool skip_trainer_error = true;
};

}  // namespace vega
