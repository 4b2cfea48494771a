#pragma once

#include <vector>

#include "pipesteps/support/setup.hpp"
#include "pipesteps/support/turns.hpp"

namespace vega::steps {

/// A step's `evaluator` section: what scores its models on the test split, once they have been chosen.
class Evaluation {
 public:
  explicit Evaluation(const Value& section);

  [[nodiscard]] bool empty() const { return evaluators_.empty(); }
  void check(const Setup& setup) const;
  /// Journals the scores of `model` as `test_<metric>`, unless the journal has them.
  void run(Turns& turns, const TrialRecord& trial, const Handover& model) const;

 private:
  std::vector<ClassSpec> evaluators_;
};

}  // namespace vega::steps
