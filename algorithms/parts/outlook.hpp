#pragma once

#include "algorithms/parts/history.hpp"

namespace vega::search {

/// Extends learning curves of the first objective to the last epoch. A curve's distance from a ceiling, which
/// lies somewhat above the best result so far, is taken to fall as a power of the epochs.
class Outlook {
 public:
  Outlook(const History& history, int max_epochs);

  /// The trial with the best result. Null if none has one.
  [[nodiscard]] const TrialRecord* leader() const { return leader_; }
  /// The last reward that a scored trial promised at `epoch`, if it kept this share of the pace that it had
  /// over the later half of those epochs.
  [[nodiscard]] double project(const TrialRecord& record, int epoch, double pace) const;

 private:
  int max_epochs_;
  const TrialRecord* leader_;
  double ceiling_ = 0;
};

}  // namespace vega::search
