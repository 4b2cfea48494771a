#pragma once

#include <exception>
#include <optional>

#include "monitor/progress.hpp"
#include "pipeline/planned_step.hpp"
#include "vega/observer.hpp"

namespace vega {

/// All that a run shows of itself: progress, the summary, and what the observers write.
class Monitor {
 public:
  Monitor(const ClassFactory& factory, const TaskFolder& task);

  /// Catches up with the journal, and enters the run in it.
  void begin(Journal& journal, const std::vector<PlannedStep>& steps, const Settings& settings);
  /// Takes each new event of the journal.
  void see(const Value& event);
  /// Is called several times a second.
  void tick();
  /// As `Observer::assess`.
  void assess(const StepContext& pipeline, StepRun& run);
  /// Enters the run's end, logs the summary and has the reports written. `failure` is what ended the run.
  void conclude(Journal& journal, const std::exception_ptr& failure);

 private:
  void tell_observers(const std::function<void(Observer&)>& call);

  const TaskFolder& task_;
  TaskView view_;
  std::vector<std::unique_ptr<Observer>> observers_;
  std::vector<const Observer*> failed_;
  std::optional<Progress> progress_;
  Clock::time_point next_flush_;
};

}  // namespace vega
