#include "pipesteps/support/time_limit.hpp"

#include <algorithm>

#include "pipesteps/support/setup.hpp"

namespace vega::steps {
namespace {

constexpr double kLeastShareForResults = 0.03;
/// The evaluator and the report each score the test split, at a third of the cost of training on it.
constexpr double kTestingCost = 2.0 / 3;
/// What an epoch of a later step takes, against one of a search's trial. It may have more samples or a
/// teacher, but it has all the cores, which a model that is not tiny can use.
constexpr double kLaterEpoch = 1.3;
constexpr double kLaterEpochOnMoreCores = 0.8;
constexpr double kLeastFlopsForThreads = 1e-3;
/// Later steps also prune, validate and start workers.
constexpr double kEpochsBetweenSteps = 2;
/// However long the later work, a step keeps half of the time.
constexpr double kMostReserved = 0.5;

}  // namespace

double seconds_per_epoch(const TrialRecord& trial) {
  return trial.seconds / std::max(1, trial.epoch - trial.inherited);
}

TimeLimit::TimeLimit(const Settings& settings, const StepRun& run)
    : run_(run),
      limited_(settings.time_limit.has_value()),
      shares_cores_(settings.workers > 1 && !settings.threads && settings.gpus == 0 && settings.cores > 1) {
  if (!limited_) return;
  until_deadline_ = seconds_between(start_, run.deadline);
  least_for_results_ = kLeastShareForResults * *settings.time_limit;
}

void TimeLimit::expect_model_like(const TrialRecord& trial, const Turns& turns) {
  if (std::exchange(model_, &trial) != nullptr || !limited_) return;
  const Setup setup(turns.step().factory, turns.recipe(trial));
  const DataSource* data = setup.context().data;
  if (data == nullptr) return;
  folds_ = data->folds();
  test_share_ = static_cast<double>(data->size(Split::test)) / static_cast<double>(data->size(Split::train));
}

Clock::time_point TimeLimit::after(double seconds) const {
  return limited_ ? seconds_after(start_, seconds) : Clock::time_point::max();
}

double TimeLimit::epoch_seconds() const {
  return model_ != nullptr ? seconds_per_epoch(*model_) / folds_ : 0;
}

double TimeLimit::seconds() const {
  const double testing = kTestingCost * test_share_ * epoch_seconds();
  return until_deadline_ - std::max(least_for_results_, std::min(testing, kMostReserved * until_deadline_));
}

Clock::time_point TimeLimit::for_training(std::int64_t epochs) const {
  const double share = static_cast<double>(epochs + 1) / static_cast<double>(epochs + 1 + run_.later_epochs);
  return after(seconds() * std::min(share, run_.later_searches > 0 ? kMostReserved : 1));
}

Clock::time_point TimeLimit::for_search() const {
  const bool speeds_up =
      shares_cores_ && model_ != nullptr && model_->value("flops", {}).value_or(0) >= kLeastFlopsForThreads;
  const double epochs =
      (speeds_up ? kLaterEpochOnMoreCores : kLaterEpoch) * static_cast<double>(run_.later_epochs);
  // However quick the later training, the search's own results are written before it can begin.
  const double needed =
      epochs > 0 ? std::max((epochs + kEpochsBetweenSteps) * epoch_seconds(), least_for_results_) : 0;
  return after((seconds() - std::min(needed, kMostReserved * seconds())) / (1 + run_.later_searches));
}

}  // namespace vega::steps
