#pragma once

#include "vega/task_view.hpp"
#include "vega/worker_pool.hpp"

namespace vega {

/// Shows how far a run is: on a terminal in a few lines that are redrawn, elsewhere in an occasional line.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// May be called at any rate.
  void update(const TaskView& task);

 private:
  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_;
  Clock::time_point next_line_;
};

}  // namespace vega
