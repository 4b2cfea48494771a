#include "pipesteps/support/time_limit.hpp"

#include <algorithm>

namespace vega::steps {
namespace {

constexpr double kShareForResults = 0.03;
/// Later steps also prune, evaluate and start workers.
constexpr double kMargin = 1.3;
/// However long the later training, a search keeps half of the time.
constexpr double kMostReserved = 0.5;

}  // namespace

TimeLimit::TimeLimit(const Settings& settings, const StepRun& run)
    : run_(run), limited_(settings.time_limit.has_value()) {
  if (limited_) seconds_ = seconds_between(start_, run.deadline) - (kShareForResults * *settings.time_limit);
}

Clock::time_point TimeLimit::after(double seconds) const {
  return limited_ ? seconds_after(start_, seconds) : Clock::time_point::max();
}

Clock::time_point TimeLimit::for_training(std::int64_t epochs) const {
  const double share = static_cast<double>(epochs + 1) / static_cast<double>(epochs + 1 + run_.later_epochs);
  return after(seconds_ * std::min(share, run_.later_searches > 0 ? kMostReserved : 1));
}

Clock::time_point TimeLimit::for_search(double seconds_per_epoch) const {
  const double needed = kMargin * seconds_per_epoch * static_cast<double>(run_.later_epochs);
  return after((seconds_ - std::min(needed, kMostReserved * seconds_)) / (1 + run_.later_searches));
}

}  // namespace vega::steps
