#pragma once

#include <optional>

#include "pipesteps/support/setup.hpp"
#include "pipesteps/support/turns.hpp"

namespace vega::steps {

/// A step's `evaluator` section: what scores its models on the test split, once they have been chosen.
class Evaluation {
 public:
  explicit Evaluation(const Value& section);

  [[nodiscard]] const std::optional<ClassSpec>& evaluator() const { return evaluator_; }
  void check(const Setup& setup) const;
  /// Journals the scores of `model` as `test_<metric>`, unless the journal has them.
  void run(Turns& turns, const TrialRecord& trial, const Handover& model) const;

 private:
  std::optional<ClassSpec> evaluator_;
};

}  // namespace vega::steps
