#pragma once

#include <vector>

#include "vega/transform.hpp"

namespace vega::data {

/// Any number of rescalings as one vectorised pass.
class FusedRescaling final : public Transform {
 public:
  explicit FusedRescaling(int channels) : lines_(channels) {}

  /// Follows what it does so far with a line for each channel, or one for all.
  void append(const std::vector<Rescaling::Line>& lines);

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override;
  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override;

 private:
  std::vector<Rescaling::Line> lines_;
  /// The lines, repeated until they fill whole vectors.
  std::vector<float> scales_;
  std::vector<float> shifts_;
};

}  // namespace vega::data
