#pragma once

#include <vector>

#include "pipeline/planned_step.hpp"

namespace vega {

/// Keeps `output/reports.json`, Vega's status file, up with the journal.
class StatusFile {
 public:
  StatusFile(const TaskFolder& task, const std::vector<PlannedStep>& steps) : task_(task), steps_(steps) {}

  void mark_stale() { stale_ = true; }
  /// Writes it if it is stale, but so seldom that a large one takes a small share of the time.
  void refresh(const TaskState& state);
  /// With `stopped`, what the journal has as running is shown as stopped.
  void write(const TaskState& state, bool stopped = false);

 private:
  const TaskFolder& task_;
  const std::vector<PlannedStep>& steps_;
  bool stale_ = true;
  Clock::time_point due_;
};

}  // namespace vega
