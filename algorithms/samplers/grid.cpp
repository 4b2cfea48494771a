#include "algorithms/samplers/grid.hpp"

namespace vega::search {

GridSampler::GridSampler(const ParameterSpace& space) {
  constexpr std::size_t kMostPoints = 1'000'000;
  constexpr std::size_t kMostNumbers = 20'000'000;
  for (const Parameter& parameter : space.parameters()) {
    if (parameter.kind == Parameter::Kind::real && parameter.slices.empty() &&
        parameter.low < parameter.high) {
      throw InputError(parameter.origin, "GridSearch needs 'slice', the number of values to try");
    }
  }
  const auto keep = [&](const Point& point) {
    if (points_.size() == kMostPoints || points_.size() * point.size() > kMostNumbers) {
      throw ParameterError("", "the grid has over {} points; use fewer values or another algorithm",
                           points_.size());
    }
    points_.push_back(point);
    return true;
  };
  space.walk(keep, true);
  if (points_.empty()) throw ParameterError("", "every point of the grid is forbidden");
}

std::optional<Proposal> GridSampler::propose(const History& history, Rng& /*rng*/) const {
  while (cursor_ < points_.size() && !history.is_new(points_[cursor_])) ++cursor_;
  if (cursor_ == points_.size()) return {};
  return Proposal{points_[cursor_], "grid"};
}

}  // namespace vega::search
