#pragma once

#include <span>

#include "vega/value.hpp"

namespace vega::report {

/// The share of the variance in the ranks of `scores` that a parameter explains by itself, less what chance
/// would. `values` has the parameter's value in each trial, null where the trial has none. Numbers are put
/// into a few bins of equal size, so neither their scale nor that of the scores matters.
double importance(std::span<const Value> values, std::span<const double> scores);

}  // namespace vega::report
