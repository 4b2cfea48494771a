#pragma once

// Commands on tasks. `task` is a task's folder, or its id in the default folder of tasks.

#include <filesystem>
#include <string>
#include <vector>

namespace vega::app {

/// Prints one task, or lists those in a folder of tasks.
void status_command(const std::string& task, bool json);
/// Asks a task's run to stop, and waits until it has.
void stop_command(const std::string& task);
void report_command(const std::string& task, const std::vector<std::filesystem::path>& plugins);

/// Of the tasks in the default folder.
std::vector<std::string> task_ids();
/// The task's folder. It is an InputError if there is none.
std::filesystem::path find_task(const std::string& task);
/// As a shell must be given it.
std::string shell_word(const std::string& word);
/// The same for a path, from the current folder if it lies in it.
std::string shell_path(const std::filesystem::path& path);

}  // namespace vega::app
