#include "vega/rng.hpp"

#include <xxhash.h>

#include <cmath>
#include <numbers>

namespace vega {

Rng Rng::derive(std::string_view purpose) const {
  return derive(XXH3_64bits(purpose.data(), purpose.size()));
}

double Rng::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace vega
