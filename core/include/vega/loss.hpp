#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "vega/batch.hpp"
#include "vega/component.hpp"
#include "vega/graph.hpp"

namespace vega {

/// What a loss or a metric is made for.
struct ScoringContext {
  const ClassFactory& factory;
  const Signature& signature;
  /// Null while a config is checked whose model is not known yet.
  const Graph* graph = nullptr;

  /// The values for each sample in the model's first output. A classifier may have more than there are
  /// classes.
  [[nodiscard]] std::int64_t width() const;
};

/// A model's outputs for a batch. Each holds one row for each sample.
using Predictions = std::span<const std::span<const float>>;

/// A batch's loss before it is averaged, so that the sums of ranks can be added.
struct LossSum {
  double total = 0;
  /// What the mean divides by: samples, values, or the samples' class weights.
  double count = 0;
};

class Loss : public Component {
 public:
  static constexpr std::string_view kKind = "loss";
  using Context = ScoringContext;
  ~Loss() override;

  /// Of `batch`, only the size and the targets count. Overwrites the gradient of `LossSum::total` for each
  /// output that it uses; those of the others stay zero.
  virtual LossSum evaluate(Predictions outputs, const Batch& batch,
                           std::span<const std::span<float>> gradients) const = 0;
  /// False if the loss is the total itself, and not its mean.
  [[nodiscard]] virtual bool averages() const;
};

}  // namespace vega
