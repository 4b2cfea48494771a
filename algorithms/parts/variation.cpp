#include "algorithms/parts/variation.hpp"

#include <algorithm>

namespace vega::search {
namespace {

void mutate_bits(const Parameter& parameter, Point& point, double scale, Rng& rng) {
  // No flip of a few bits leads from one allowed count to the other.
  if (parameter.counts.size() > 1 && rng.chance(0.5)) {
    const std::span<double> bits = parameter.slots(point);
    std::ranges::fill(bits, std::ranges::count(bits, 0.0) > 0 ? 1 : 0);
    return;
  }
  const auto flips =
      1 + static_cast<int>(std::abs(rng.normal()) * scale * static_cast<double>(parameter.width) / 2);
  for (int flip = 0; flip < flips; ++flip) {
    double& bit = parameter.slots(point)[rng.below(static_cast<std::int64_t>(parameter.width))];
    bit = 1 - bit;
  }
}

}  // namespace

double step_once(const Parameter& parameter, double slot, bool up) {
  const bool listed = parameter.kind == Parameter::Kind::choice;
  if (listed) slot = static_cast<double>(parameter.place_of[static_cast<std::size_t>(slot)]);
  slot = std::clamp(slot + (up ? 1 : -1), parameter.low, parameter.high);
  return listed ? static_cast<double>(parameter.at_place[static_cast<std::size_t>(slot)]) : slot;
}

void mutate(const Parameter& parameter, Point& point, double scale, Rng& rng) {
  if (!parameter.is_set(point) || parameter.low == parameter.high) return;
  double& slot = point[parameter.offset];
  if (parameter.kind == Parameter::Kind::bits) {
    mutate_bits(parameter, point, scale, rng);
  } else if (!parameter.ordered) {
    const auto count = static_cast<std::int64_t>(parameter.choices.size());
    slot = static_cast<double>((static_cast<std::int64_t>(slot) + rng.between(1, count - 1)) % count);
  } else {
    const double before = slot;
    const double step = scale * rng.normal();
    slot = parameter.from_unit(parameter.to_unit(slot) + step);
    if (parameter.kind == Parameter::Kind::real) return;
    if (slot == before) slot = step_once(parameter, slot, step > 0);
    if (slot == before) slot = step_once(parameter, slot, step <= 0);
  }
}

void mutate_some(const ParameterSpace& space, Point& point, double chance, double scale, Rng& rng) {
  const std::vector<Parameter>& parameters = space.parameters();
  bool changed = false;
  for (const Parameter& parameter : parameters) {
    if (!rng.chance(chance)) continue;
    mutate(parameter, point, scale, rng);
    changed = true;
  }
  if (!changed && !parameters.empty())
    mutate(parameters[rng.below(std::ssize(parameters))], point, scale, rng);
}

}  // namespace vega::search
