#pragma once

// A task in brief, as data and as text. `docs/monitoring.md` describes the data.

#include <string>
#include <vector>

#include "vega/task_view.hpp"

namespace vega {

/// What `vega status TASK --json` prints.
Value summarize(const TaskView& task);
/// A summary's line in a list of tasks.
Value headline_of(const Value& summary);
/// The same for the task in this folder. Of one that has ended, only the journal's ends are read.
Value read_headline(const std::filesystem::path& root);
/// The step of a summary that is running, or null.
const Value& running_step(const Value& summary);

/// A table of a summary's steps, with each model against the baseline.
std::string describe_steps(const Value& summary);
/// A step's progress on one line.
std::string describe_progress(const Value& step);
/// The trials that a step's workers hold, or nothing.
std::string describe_running(const Value& step);

/// Rows as left-aligned columns.
std::string lay_out(const std::vector<std::vector<std::string>>& rows);
/// Such as `3.2 s` or `1 h 05 min`.
std::string describe_seconds(double seconds);
std::string describe_score(const Value& score);
/// Seconds since 1970, as a local date and time.
std::string describe_time(double seconds);

}  // namespace vega
