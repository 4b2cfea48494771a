#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vega/batch.hpp"
#include "vega/rng.hpp"

namespace vega::training {

/// `out = ratio * a + (1 - ratio) * b`.
void mix(std::span<const float> a, std::span<const float> b, float ratio, std::span<float> out);

/// Blends each sample of a batch with another of the same batch.
class Mixup {
 public:
  void blend(const Batch& given, Rng rng);

  /// The blended inputs.
  [[nodiscard]] const Batch& batch() const { return blended_; }
  /// The targets of each sample's partner.
  [[nodiscard]] const Batch& partners() const { return partners_; }
  /// The share of the sample itself.
  [[nodiscard]] float ratio() const { return ratio_; }

 private:
  Batch blended_;
  Batch partners_;
  std::vector<std::int64_t> order_;
  float ratio_ = 1;
};

}  // namespace vega::training
