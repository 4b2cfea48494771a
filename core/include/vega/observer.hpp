#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "vega/pipe_step.hpp"
#include "vega/task_view.hpp"

namespace vega {

/// Follows every run, and tells of it. Each registered class is made once for a run, and once by
/// `vega report`, which calls only `report`. One that throws gets a warning and no more calls; the run goes
/// on.
class Observer : public Component {
 public:
  static constexpr std::string_view kKind = "observer";
  ~Observer() override;

  /// Every event of the journal, those of earlier runs first. `task` has taken it in.
  virtual void see(const Value& event, const TaskView& task);
  /// Every few seconds, and after the run's last event.
  virtual void flush(const TaskView& task);
  /// After each step, also one that an earlier run finished, while the workers are idle. `pipeline` has no
  /// name, and its `earlier` ends with this step.
  virtual void assess(const StepContext& pipeline, StepRun& run, const TaskView& task);
  /// When a run ends in any way, and for `vega report`. Returns the file that it wrote, if any.
  virtual std::filesystem::path report(const TaskView& task);
};

}  // namespace vega
