#pragma once

// Setting the test rows apart. `portion` is their share.

#include "plugins/table/fitting.hpp"
#include "vega/rng.hpp"

namespace vega::table {

struct Division {
  Rows train;
  Rows test;
  /// Within `train`.
  Boundaries boundaries;
};

/// Each class in proportion. Without `classes`, all rows are of one.
Division divide_at_random(const Rows& rows, const std::vector<double>* classes, double portion, Rng rng);
/// `groups` numbers each row's group from 0.
Division divide_by_group(Rows rows, const std::vector<double>& groups, double portion, Rng rng);
/// Rows of one time stay together.
Division divide_by_time(Rows rows, const std::vector<double>& times, double portion);

}  // namespace vega::table
