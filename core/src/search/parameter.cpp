#include "vega/parameter.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "search/choices.hpp"

namespace vega {
namespace {

constexpr double kUnset = std::numeric_limits<double>::quiet_NaN();
constexpr double kStepsOfReal = 1024;

std::size_t count_ones(std::span<const double> bits) { return std::ranges::count(bits, 1.0); }

/// The least arrangement of that many ones.
void fill_ones(std::span<double> bits, std::size_t count) {
  std::ranges::fill(bits, 0);
  std::ranges::fill(bits.last(count), 1);
}

bool advance_bits(std::span<double> bits, const std::vector<std::size_t>& counts) {
  if (std::isnan(bits.front())) {
    fill_ones(bits, counts.empty() ? 0 : counts.front());
    return true;
  }
  if (counts.empty()) {
    for (double& bit : std::views::reverse(bits)) {
      bit = 1 - bit;
      if (bit == 1) return true;
    }
    return false;
  }
  if (std::ranges::next_permutation(bits).found) return true;
  if (count_ones(bits) == counts.back()) return false;
  fill_ones(bits, counts.back());
  return true;
}

bool advance_number(const Parameter& parameter, double& slot, bool sliced) {
  const std::vector<double>& slices = parameter.slices;
  if (sliced && !slices.empty()) {
    const auto next = std::isnan(slot) ? slices.begin() : std::ranges::upper_bound(slices, slot);
    if (next != slices.end()) slot = *next;
    return next != slices.end();
  }
  if (slot == parameter.high) return false;
  if (std::isnan(slot)) {
    slot = parameter.low;
  } else if (parameter.kind == Parameter::Kind::real) {
    slot = std::max(std::nextafter(slot, parameter.high),
                    parameter.from_unit(parameter.to_unit(slot) + (1 / kStepsOfReal)));
  } else {
    ++slot;
  }
  return true;
}

std::optional<double> encode_number(const Parameter& parameter, const Value& value) {
  if (!value.is_number()) return {};
  const double number = value.as_double();
  const bool inside = number >= parameter.low && number <= parameter.high;
  if (!inside || (parameter.kind != Parameter::Kind::real && std::trunc(number) != number)) return {};
  return number + 0.0;  // Negative zero would hash differently.
}

std::string describe_values(const Parameter& parameter) {
  constexpr std::size_t kMostListed = 12;
  if (parameter.kind == Parameter::Kind::choice) {
    if (parameter.choices.size() > kMostListed)
      return fmt::format("one of {} choices", parameter.choices.size());
    return "one of " + to_json(parameter.choices);
  }
  if (parameter.kind == Parameter::Kind::bits) {
    const std::string ones =
        fmt::format(", with as many ones as one of {}", Value::list_of(parameter.counts));
    return fmt::format("a list of {} bits{}", parameter.width, parameter.counts.empty() ? "" : ones);
  }
  return fmt::format("a {}number from {} to {}", parameter.kind == Parameter::Kind::integer ? "whole " : "",
                     parameter.low, parameter.high);
}

}  // namespace

void Parameter::clear(Point& point) const { std::ranges::fill(slots(point), kUnset); }

void Parameter::copy(const Point& from, Point& to) const {
  std::ranges::copy(slots(from), slots(to).begin());
}

void Parameter::draw(Point& point, Rng& rng) const {
  std::span<double> own = slots(point);
  if (kind != Kind::bits) {
    own.front() = from_unit(rng.uniform());
  } else if (counts.empty()) {
    const double density = rng.uniform(least_density, most_density);
    for (double& bit : own) bit = rng.chance(density) ? 1 : 0;
  } else {
    fill_ones(own, rng.chance(first_count_chance) ? counts.front() : counts.back());
    rng.shuffle(own);
  }
}

void Parameter::mend(Point& point, Rng& rng) const {
  if (counts.empty()) return;
  const std::span<double> bits = slots(point);
  const std::size_t ones = count_ones(bits);
  const std::size_t wanted = 2 * ones <= counts.front() + counts.back() ? counts.front() : counts.back();
  if (ones == wanted) return;
  const double surplus = ones > wanted ? 1 : 0;
  std::vector<double*> places;
  for (double& bit : bits) {
    if (bit == surplus) places.push_back(&bit);
  }
  rng.shuffle(places);
  places.resize(std::max(ones, wanted) - std::min(ones, wanted));
  for (double* bit : places) *bit = 1 - surplus;
}

bool Parameter::advance(Point& point, bool sliced) const {
  const bool more =
      kind == Kind::bits ? advance_bits(slots(point), counts) : advance_number(*this, point[offset], sliced);
  if (!more) clear(point);
  return more;
}

Value Parameter::value(const Point& point) const {
  const double slot = point[offset];
  if (kind == Kind::choice) return with_origin(choices[static_cast<std::size_t>(slot)], origin);
  Value result = kind == Kind::real ? Value(slot) : Value(static_cast<std::int64_t>(slot));
  if (kind == Kind::bits) result = Value::list_of(std::vector<int>(slots(point).begin(), slots(point).end()));
  result.set_origin(origin);
  return result;
}

std::optional<std::vector<double>> Parameter::encode(const Value& value) const {
  if (kind == Kind::choice) {
    const auto found = index_of.find(identity_of(value));
    if (found == index_of.end()) return {};
    return std::vector{static_cast<double>(found->second)};
  }
  if (kind == Kind::bits && (!value.is_list() || value.as_list().size() != width)) return {};
  std::vector<double> numbers;
  for (const Value& item : kind == Kind::bits ? std::span(value.as_list()) : std::span(&value, 1)) {
    const std::optional<double> number = encode_number(*this, item);
    if (!number) return {};
    numbers.push_back(*number);
  }
  if (!counts.empty() && std::ranges::count(counts, count_ones(numbers)) == 0) return {};
  return numbers;
}

std::vector<double> Parameter::require(const Value& value) const {
  if (auto numbers = encode(value)) return std::move(*numbers);
  throw InputError(value.origin(), "'{}' takes {}, not {:.80}", key, describe_values(*this), to_json(value));
}

// A whole number owns the stretch up to the next one, so that both ends get their full share of draws.

double Parameter::to_unit(double slot) const {
  if (kind == Kind::choice) slot = static_cast<double>(place_of[static_cast<std::size_t>(slot)]);
  const double stretch = kind == Kind::real ? 0 : 1;
  const auto scale = [&](double number) { return log ? std::log(number) : number; };
  const double span = scale(high + stretch) - scale(low);
  return span > 0 ? (scale(slot + (stretch / 2)) - scale(low)) / span : 0.5;
}

double Parameter::from_unit(double unit) const {
  const double end = kind == Kind::real ? high : high + 1;
  double slot = log ? std::exp(std::lerp(std::log(low), std::log(end), unit)) : std::lerp(low, end, unit);
  if (kind != Kind::real) slot = std::floor(slot);
  if (unit <= 0 || unit >= 1) slot = unit <= 0 ? low : high;
  slot = std::clamp(slot, low, high) + 0.0;
  return kind == Kind::choice ? static_cast<double>(at_place[static_cast<std::size_t>(slot)]) : slot;
}

}  // namespace vega
