#pragma once

#include <string_view>
#include <vector>

#include "vega/collective.hpp"
#include "vega/loss.hpp"
#include "vega/metrics.hpp"

namespace vega {

/// Scores one pass over a split.
class Metric : public Component {
 public:
  static constexpr std::string_view kKind = "metric";
  using Context = ScoringContext;
  ~Metric() override;

  /// The scores that `finish` gives. The first is the main one.
  [[nodiscard]] virtual std::vector<Objective> scores() const = 0;
  /// Of `batch`, only the size and the targets count. It is never empty, but a rank may get no batch at all.
  virtual void add(Predictions outputs, const Batch& batch) = 0;
  /// Called once on every rank. Gives the scores of all ranks' samples together.
  virtual Metrics finish(Collective& ranks) = 0;
};

}  // namespace vega
