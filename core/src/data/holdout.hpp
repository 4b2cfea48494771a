#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vega/dataset.hpp"

namespace vega::data {

/// How the training data is divided. It is known from the settings and the number of samples alone.
struct Holdout {
  /// The turns from `first` up to `end` lie on the validation side, whatever the limit.
  std::int64_t first = 0;
  std::int64_t end = 0;
  /// How many of each side are used.
  std::int64_t train = 0;
  std::int64_t val = 0;
};

/// `used` of `count` samples are used. Below a `portion` of 1 there must be two, and each side gets one or
/// more.
Holdout plan_holdout(std::int64_t count, std::int64_t used, double portion);

/// One of `folds` equal parts of `count` samples.
Holdout plan_fold(std::int64_t count, int fold, int folds);

/// These two divide the first `used` samples at their boundaries, so a sample's turn is its index. They hold
/// out the end, as does fold 0. Too few boundaries are an InputError.
Holdout plan_holdout(const Boundaries& boundaries, std::int64_t used, double portion);
Holdout plan_fold(const Boundaries& boundaries, std::int64_t used, int fold, int folds);

/// Gives each sample its turn to be held out. The samples whose turn is below any number hold each class in
/// proportion and are spread evenly through the data, so one order serves every portion and limit.
/// Without `labels` all samples are of one class.
void draw_turns(std::span<const std::int64_t> labels, std::uint64_t seed, std::span<std::int32_t> turns);

/// The indices of the samples that one side uses: its first ones.
std::vector<std::int32_t> members(std::span<const std::int32_t> turns, const Holdout& holdout, bool held_out);

/// Whether equal labels follow each other so often that the first samples cannot stand for all.
bool is_sorted_by_class(std::span<const std::int64_t> labels);
/// For such data, the same from all over it: validation takes the first turns, and training the last.
std::vector<std::int32_t> spread_members(std::span<const std::int32_t> turns, const Holdout& holdout,
                                         bool held_out);

}  // namespace vega::data
