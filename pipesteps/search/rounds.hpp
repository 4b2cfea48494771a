#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipesteps/support/turns.hpp"

namespace vega::steps {

struct StragglerParams {
  std::optional<double> quorum;
  double patience = 1.5;

  void describe(Schema& s);
};

/// Follows the synchronous rungs or generations of a search.
class Rounds {
 public:
  explicit Rounds(const StragglerParams& params) : params_(params) {}

  /// Returns a line for the log if the change has ended a round.
  std::optional<std::string> follow(const StepState& step, const TrialChange& change);
  /// The lines of the rounds that never got all their trials.
  [[nodiscard]] std::vector<std::string> unfilled() const;
  /// The trials that hold up a round whose quorum has reported.
  [[nodiscard]] std::vector<TrialId> overdue(const Turns& turns) const;

 private:
  struct Round {
    int size = 0;
    int failed = 0;
    int cancelled = 0;
    /// Of each turn that has finished.
    std::vector<double> rewards;
    std::vector<double> seconds;
  };
  struct Turn {
    std::string round;
    double seconds = 0;
    double reward = 0;
  };

  static std::string describe(const std::string& name, const Round& round);

  StragglerParams params_;
  std::map<std::string, Round> rounds_;
  std::map<TrialId, Turn> turns_;
};

}  // namespace vega::steps
