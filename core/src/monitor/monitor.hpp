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
  explicit Monitor(const ClassFactory& factory) : observers_(factory.create_all<Observer>()) {}

  /// Enters the run in the journal.
  void begin(Journal& journal, const std::vector<PlannedStep>& steps, const Settings& settings);
  /// As `Observer::see`.
  void see(const Value& event, const TaskView& task);
  /// Is called several times a second.
  void tick(const TaskView& task);
  /// As `Observer::assess`.
  void assess(const StepContext& pipeline, StepRun& run);
  /// Enters the run's end, logs the summary and has the reports written. `failure` is what ended the run.
  void conclude(Journal& journal, const std::exception_ptr& failure);

 private:
  void tell_observers(const std::function<void(Observer&)>& call);

  std::vector<std::unique_ptr<Observer>> observers_;
  std::vector<const Observer*> failed_;
  /// From `begin` to `conclude`.
  std::optional<Progress> progress_;
  Clock::time_point next_flush_;
};

}  // namespace vega
