#pragma once

#include "pipesteps/support/turns.hpp"

namespace vega::steps {

/// Its mean so far, for all its folds.
double seconds_per_epoch(const TrialRecord& trial);

/// Shares what is left of `general.time_limit` between a step and those after it. Without a limit every
/// deadline is the end of time.
class TimeLimit {
 public:
  TimeLimit(const Settings& settings, const StepRun& run);

  /// From now on, time is kept for later steps to train, and for the results to test, a model like this.
  void expect_model_like(const TrialRecord& trial, const Turns& turns);

  [[nodiscard]] Clock::time_point start() const { return start_; }
  /// When all training must end, so that there is time to write and evaluate the results.
  [[nodiscard]] Clock::time_point last() const { return after(seconds()); }
  [[nodiscard]] Clock::time_point for_training(std::int64_t epochs) const;
  [[nodiscard]] Clock::time_point for_search() const;

 private:
  [[nodiscard]] Clock::time_point after(double seconds) const;
  /// Of one model, not of all folds.
  [[nodiscard]] double epoch_seconds() const;
  /// What all training may take.
  [[nodiscard]] double seconds() const;

  const StepRun& run_;
  bool limited_;
  /// Whether a search's trials have only a part of the cores each.
  bool shares_cores_;
  Clock::time_point start_ = Clock::now();
  double until_deadline_ = 0;
  double least_for_results_ = 0;
  const TrialRecord* model_ = nullptr;
  int folds_ = 1;
  /// The size of the test split against that of the training split.
  double test_share_ = 0;
};

}  // namespace vega::steps
