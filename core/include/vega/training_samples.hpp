#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vega/dataset.hpp"

namespace vega {

/// For a dataset that fits something to its samples: the indices of those among its `count` training samples
/// that are not held out at this `train_portion`, nor at any higher one. `labels` is empty for a regression,
/// and `seed` is the run's.
std::vector<std::int32_t> training_samples(std::int64_t count, std::span<const std::int64_t> labels,
                                           const Boundaries& boundaries, std::uint64_t seed, double portion);

}  // namespace vega
