#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "vega/rng.hpp"
#include "vega/value.hpp"

namespace vega {

/// A sample as numbers, for algorithms that compute with it. Each hyperparameter has a slot for its number,
/// for the index of its choice, or for each of its bits. The slots of an inactive one hold NaN.
using Point = std::vector<double>;

/// One hyperparameter. Its methods touch only its own slots of a point.
struct Parameter {
  enum class Kind : std::uint8_t { integer, real, choice, bits };

  /// From an entry of `hyperparameters`. HALF prunes with the chance `prune_ratio`.
  static Parameter read(const Value& entry, double prune_ratio);

  [[nodiscard]] std::span<double> slots(Point& point) const { return {&point[offset], width}; }
  [[nodiscard]] std::span<const double> slots(const Point& point) const { return {&point[offset], width}; }
  [[nodiscard]] bool is_set(const Point& point) const { return !std::isnan(point[offset]); }
  void clear(Point& point) const;
  void copy(const Point& from, Point& to) const;
  void draw(Point& point, Rng& rng) const;
  /// Sets or clears bits at random until as many are set as the type allows. Other kinds stay as they are.
  void mend(Point& point, Rng& rng) const;

  /// Steps through the values, starting from cleared slots. After the last, clears them and returns false.
  /// If `sliced`, numbers with a `slice` take only those. A real takes about a thousand values otherwise.
  bool advance(Point& point, bool sliced) const;

  [[nodiscard]] Value value(const Point& point) const;
  /// The slots for `value`, or nothing if this hyperparameter cannot take it.
  [[nodiscard]] std::optional<std::vector<double>> encode(const Value& value) const;
  /// As `encode`, but throws an InputError that says what it can take.
  [[nodiscard]] std::vector<double> require(const Value& value) const;

  /// Between one slot and [0, 1], on the scale on which draws are uniform. Numeric choices go by size.
  [[nodiscard]] double to_unit(double slot) const;
  [[nodiscard]] double from_unit(double unit) const;

  std::string key;
  Origin origin;
  Kind kind = Kind::real;
  std::size_t offset = 0;
  std::size_t width = 1;
  /// The range of each slot.
  double low = 0;
  double high = 1;
  bool log = false;
  /// Whether values that are near on the unit scale are alike: numbers, and choices among numbers.
  bool ordered = false;
  /// The values that `slice` asks for.
  std::vector<double> slices;

  Value::List choices;
  /// Each choice's index by its text, its place on the unit scale, and the choice at each place.
  std::unordered_map<std::string, std::size_t> index_of;
  std::vector<std::size_t> place_of;
  std::vector<std::size_t> at_place;

  /// How many bits may be set: one or two counts, ascending. The first is drawn with `first_count_chance`.
  std::vector<std::size_t> counts;
  double first_count_chance = 1;
  /// Without `counts`, each draw sets its bits with one chance from this range.
  double least_density = 0.5;
  double most_density = 0.5;
};

}  // namespace vega
