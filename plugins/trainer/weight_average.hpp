#pragma once

#include <vector>

#include "vega/collective.hpp"
#include "vega/engine.hpp"
#include "vega/lr_scheduler.hpp"

namespace vega::training {

/// A running mean of a plan's weights over about the last tenth of its training so far. It is free of the
/// noise of a high learning rate, so its early scores tell how a trial will end.
class WeightAverage {
 public:
  /// Every rank gets the weights that rank 0 passes.
  WeightAverage(const WeightLayout& layout, const Weights& weights, Collective& ranks);

  /// Whether the weights are to be added after the batch that has brought training to `progress`.
  [[nodiscard]] static bool is_due(const Progress& progress);
  void add(Plan& plan, const Progress& progress);

  void copy_to(Plan& plan) const;
  [[nodiscard]] Weights weights() const;

 private:
  const WeightLayout& layout_;
  std::vector<float> parameters_;
  std::vector<float> statistics_;
};

}  // namespace vega::training
