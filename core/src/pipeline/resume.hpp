#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/planned_step.hpp"

namespace vega {

/// The id of a task that does not exist yet: the one given, or else the time.
std::string new_task_id(const Settings::TaskPaths& paths);
/// The id of the task to resume: the one given, or else the latest that was started from `config`.
std::string existing_task_id(const Settings::TaskPaths& paths, const std::filesystem::path& config);

struct ResumePoint {
  /// The steps before this one stay as they are. Those after it start afresh.
  std::size_t step = 0;
  bool afresh = false;
};

/// Where a task goes on. A change that would falsify what a step has done is an InputError that names it.
ResumePoint find_resume_point(const std::vector<PlannedStep>& steps, const TaskState& state,
                              const Settings& settings, const std::string& restart);

/// Makes a step that has begun unstarted again, and moves its files to `replaced/`.
void set_aside(const std::string& step, const TaskFolder& task, Journal& journal);

}  // namespace vega
