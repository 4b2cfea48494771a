#include "plugins/trainer/mixup.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vega::training {
namespace {

constexpr double kAlpha = 0.1;

/// From Beta(kAlpha, kAlpha), by Jöhnk's method.
double draw_ratio(Rng& rng) {
  while (true) {
    const double x = std::pow(1 - rng.uniform(), 1 / kAlpha);
    const double y = std::pow(1 - rng.uniform(), 1 / kAlpha);
    if (x + y <= 1) return x / (x + y);
  }
}

}  // namespace

void mix(std::span<const float> a, std::span<const float> b, float ratio, std::span<float> out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = (ratio * a[i]) + ((1 - ratio) * b[i]);
}

void Mixup::blend(const Batch& given, Rng rng) {
  ratio_ = draw_ratio(rng);
  order_.resize(given.size);
  std::iota(order_.begin(), order_.end(), 0);
  rng.shuffle(order_);

  blended_ = given;
  partners_.size = given.size;
  partners_.targets = given.targets;
  for (std::int64_t row = 0; row < given.size; ++row) {
    for (std::size_t i = 0; i < given.inputs.size(); ++i) {
      mix(given.inputs[i].row<float>(row), given.inputs[i].row<float>(order_[row]), ratio_,
          blended_.inputs[i].row<float>(row));
    }
    std::ranges::copy(given.targets.row(order_[row]), partners_.targets.row(row).begin());
  }
}

}  // namespace vega::training
