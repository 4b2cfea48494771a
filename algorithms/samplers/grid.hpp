#pragma once

#include "algorithms/parts/composed.hpp"

namespace vega::search {

/// Every point of the sliced space in turn, last key fastest.
class GridSampler final : public Sampler {
 public:
  /// A FLOAT without `slice`, or a grid that is too large, is an InputError.
  explicit GridSampler(const ParameterSpace& space);

  [[nodiscard]] const std::vector<Point>& points() const { return points_; }
  [[nodiscard]] std::optional<Proposal> propose(const History& history, Rng& rng) const override;

 private:
  std::vector<Point> points_;
  /// All before this one have been tried.
  mutable std::size_t cursor_ = 0;
};

}  // namespace vega::search
