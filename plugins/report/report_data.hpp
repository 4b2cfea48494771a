#pragma once

#include "vega/task_view.hpp"

namespace vega::report {

/// All that the page shows: the task's summary, with each step's trials, turns and measurements added.
Value report_data(const TaskView& task);

}  // namespace vega::report
