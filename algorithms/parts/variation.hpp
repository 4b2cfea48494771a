#pragma once

#include "vega/search_space.hpp"

namespace vega::search {

/// Changes one hyperparameter, if it is set and has another value: a number by a normal step of `scale` on
/// its unit scale, a category to another, and bits in a few places. The point may then need repair.
void mutate(const Parameter& parameter, Point& point, double scale, Rng& rng);

/// Mutates each hyperparameter with `chance`, and one if that picks none.
void mutate_some(const ParameterSpace& space, Point& point, double chance, double scale, Rng& rng);

/// The next value above or below `slot`, for a whole number or a choice among numbers. At an end it stays.
double step_once(const Parameter& parameter, double slot, bool up);

}  // namespace vega::search
