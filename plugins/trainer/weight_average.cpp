#include "plugins/trainer/weight_average.hpp"

#include <algorithm>

namespace vega::training {
namespace {

/// Neighbouring steps are too alike to be worth a pass over the weights each.
constexpr std::int64_t kMostPerEpoch = 16;
/// The n-th weights count about as n to this power, so the mean needs no horizon.
constexpr float kPower = 8;

std::int64_t per_epoch(const Progress& progress) {
  return std::min(kMostPerEpoch, progress.batches_per_epoch);
}

std::int64_t due_after(std::int64_t batches, const Progress& progress) {
  return batches * per_epoch(progress) / progress.batches_per_epoch;
}

/// In this form a weight that stands still, as a frozen one does, keeps every bit.
void approach(std::span<float> mean, std::span<const float> values, float share) {
  for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += share * (values[i] - mean[i]);
}

}  // namespace

WeightAverage::WeightAverage(const WeightLayout& layout, const Weights& weights, Collective& ranks)
    : layout_(layout), parameters_(layout.parameter_size()), statistics_(layout.statistic_size()) {
  for (std::vector<float>* values : {&parameters_, &statistics_}) {
    if (ranks.rank() == 0) layout.pack(weights, values == &parameters_, *values);
    if (!values->empty()) ranks.broadcast(std::as_writable_bytes(std::span(*values)));
  }
}

bool WeightAverage::is_due(const Progress& progress) {
  return due_after(progress.batch, progress) > due_after(progress.batch - 1, progress);
}

void WeightAverage::add(Plan& plan, const Progress& progress) {
  const auto count = static_cast<float>(due_after(progress.position(false), progress));
  const float share = (kPower + 1) / (kPower + count);
  approach(parameters_, plan.parameters(), share);
  approach(statistics_, plan.statistics(), share);
}

void WeightAverage::copy_to(Plan& plan) const {
  std::ranges::copy(parameters_, plan.parameters().begin());
  std::ranges::copy(statistics_, plan.statistics().begin());
}

Weights WeightAverage::weights() const {
  Weights weights = layout_.unpack(parameters_, true);
  weights.merge(layout_.unpack(statistics_, false));
  return weights;
}

}  // namespace vega::training
