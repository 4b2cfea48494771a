#pragma once

#include "vega/pipe_step.hpp"

namespace vega::steps {

/// Shares what is left of `general.time_limit` between a step and those after it. Without a limit every
/// deadline is the end of time.
class TimeLimit {
 public:
  TimeLimit(const Settings& settings, const StepRun& run);

  [[nodiscard]] Clock::time_point start() const { return start_; }
  /// When all training must end, so that there is time to write and evaluate the results.
  [[nodiscard]] Clock::time_point last() const { return after(seconds_); }
  [[nodiscard]] Clock::time_point for_training(std::int64_t epochs) const;
  /// Later steps will train a model like the best so far, whose epochs take this long.
  [[nodiscard]] Clock::time_point for_search(double seconds_per_epoch) const;

 private:
  [[nodiscard]] Clock::time_point after(double seconds) const;

  const StepRun& run_;
  bool limited_;
  Clock::time_point start_ = Clock::now();
  double seconds_ = 0;
};

}  // namespace vega::steps
