#pragma once

#include <span>

namespace vega::scoring {

/// Replaces each value, which must not be positive, with e to its power.
void exponentiate(std::span<float> values);

}  // namespace vega::scoring
