#pragma once

#include <memory>
#include <span>

#include "vega/batch.hpp"
#include "vega/value.hpp"

namespace vega::assessment {

/// Compares a model's outputs with their targets, for classes or for values.
class Tally {
 public:
  static std::unique_ptr<Tally> make(const Signature& signature);
  virtual ~Tally() = default;

  /// Takes in training targets, from which the trivial baseline follows. They must all come before `add`.
  virtual void learn(const Batch& batch) = 0;
  virtual void add(std::span<const float> outputs, const Batch& batch) = 0;
  /// One less the balanced accuracy, or the root of the mean squared error in the user's units.
  [[nodiscard]] virtual double error() const = 0;
  /// The model's `scores` beside the baseline's, and its `confusion` or `points`.
  [[nodiscard]] virtual Value describe() const = 0;
};

}  // namespace vega::assessment
