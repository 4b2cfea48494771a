#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "algorithms/models/surrogate.hpp"

namespace vega::search {
namespace {

/// It shrinks as results come in. In few dimensions it is only a part of the distance between trials, or
/// nothing but the widest gaps would be tried.
double radius(const Rows& tried) {
  constexpr double kManyDimensions = 6;
  const auto count = static_cast<double>(tried.size());
  const auto dimensions = static_cast<double>(tried.columns);
  const double spacing = std::pow(count, -1 / dimensions);
  return std::min(2 / std::sqrt(count), spacing * std::min(1.0, dimensions / kManyDimensions));
}

double squared_distance(std::span<const double> first, std::span<const double> second) {
  const auto square = [](double one, double other) { return (one - other) * (one - other); };
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0, std::plus(), square);
}

class Novelty final : public Surrogate {
 public:
  [[nodiscard]] Merit fit(const Evidence& evidence, Rng& /*rng*/) const override {
    return [tried = evidence.inputs](const Rows& rows) {
      // Steep enough to outweigh a density ratio.
      constexpr int kSteepness = 8;
      const double reach = std::pow(radius(tried), 2);
      std::vector<double> merits(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        double nearest = reach;
        for (std::size_t j = 0; j < tried.size(); ++j)
          nearest = std::min(nearest, squared_distance(rows[i], tried[j]));
        merits[i] = std::pow(nearest / reach, kSteepness);
      }
      return merits;
    };
  }
};

}  // namespace

std::unique_ptr<Surrogate> novelty_surrogate() { return std::make_unique<Novelty>(); }

}  // namespace vega::search
