#include "algorithms/parts/budget.hpp"

#include <algorithm>
#include <limits>

namespace vega::search {

Field& Budget::describe(Schema& s, const std::string& trials_help, const std::string& total_help,
                        const std::string& max_help) {
  describe_epochs(s, total_help, max_help);
  return s.field("policy.num_sample", trials, fmt::format("The most trials. Default: {}.", trials_help))
      .alias("policy.num_samples")
      .at_least(1)
      .at_most(kMostTrials);
}

void Budget::describe_epochs(Schema& s, const std::string& total_help, const std::string& max_help) {
  s.field("policy.total_epochs", total_epochs,
          fmt::format("The most epochs of all trials together; -1 for no cap. Default: {}.", total_help))
      .at_least(-1)
      .at_most(kMostTrials);
  s.field("policy.max_epochs", max_epochs,
          fmt::format("The most epochs of one trial. Default: {}.", max_help))
      .at_least(1)
      .at_most(kMostEpochs);
}

Budget Budget::settled(int default_max_epochs) const {
  if (total_epochs == 0) throw ParameterError("policy.total_epochs", "must be at least 1, or -1 for no cap");
  Budget budget = *this;
  budget.max_epochs = max_epochs.value_or(std::max(1, default_max_epochs));
  if (caps_epochs()) {
    budget.max_epochs = static_cast<int>(std::min<std::int64_t>(*budget.max_epochs, *total_epochs));
  } else {
    budget.total_epochs.reset();
  }
  return budget;
}

std::int64_t Budget::epochs_left(const History& history) const {
  return total_epochs.value_or(std::numeric_limits<std::int64_t>::max()) - history.epochs_spent();
}

bool Budget::allows_start(const History& history, int epochs) const {
  return (!trials || history.trials_spent() < *trials) && epochs <= epochs_left(history);
}

}  // namespace vega::search
