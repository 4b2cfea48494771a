#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "algorithms/models/features.hpp"
#include "algorithms/models/statistics.hpp"

namespace vega::search {

/// What a model learns from: a row for each of some trials and, for each objective, their rewards.
struct Evidence {
  Rows inputs;
  std::vector<std::vector<double>> targets;
};

/// How much each row is worth trying: zero or more.
using Merit = std::function<std::vector<double>(const Rows&)>;

inline Merit product(Merit first, Merit second) {
  return [first = std::move(first), second = std::move(second)](const Rows& rows) {
    std::vector<double> merits = first(rows);
    std::ranges::transform(merits, second(rows), merits.begin(), std::multiplies{});
    return merits;
  };
}

class Surrogate {
 public:
  virtual ~Surrogate() = default;

  /// Given the evidence now and then while events are told, for what is too dear to fit for every proposal.
  /// It must do no more than keep it.
  virtual void recalibrate(const Evidence& /*evidence*/) {}
  [[nodiscard]] virtual Merit fit(const Evidence& evidence, Rng& rng) const = 0;
};

/// The ratio of a density of the best `good_share` of the rows to one of the others, as in TPE and BOHB. One
/// objective.
std::unique_ptr<Surrogate> parzen_surrogate(double good_share = 0.15);
/// One, but less for a row that is nearly one of the evidence's, whose result could differ only by chance.
std::unique_ptr<Surrogate> novelty_surrogate();
/// Expected improvement under a random forest. One objective.
std::unique_ptr<Surrogate> forest_surrogate();

struct GpOptions {
  std::vector<double> (*transform)(std::vector<double>) = standardized;
  bool warp_inputs = false;
};
/// Expected improvement under a Gaussian process for each objective. With several, the improvement is how far
/// a result would stand out from the Pareto front.
std::unique_ptr<Surrogate> gp_surrogate(const ParameterSpace& space, GpOptions options);
/// The chance that the target, which is 1 or -1 in the evidence, is positive; zero if that is under a half.
std::unique_ptr<Surrogate> gp_classifier(const ParameterSpace& space);

}  // namespace vega::search
