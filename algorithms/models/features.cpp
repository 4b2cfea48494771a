#include "algorithms/models/features.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace vega::search {
namespace {

constexpr std::size_t kMostColumns = 24;
constexpr std::size_t kStretches = 4;

std::size_t columns_of(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::bits)
    return parameter.width <= kMostColumns ? parameter.width : kStretches;
  return parameter.ordered ? 1 : std::min(parameter.choices.size(), kMostColumns);
}

void write_bits(std::span<const double> bits, std::span<double> columns) {
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::size_t begin = column * bits.size() / columns.size();
    const auto stretch = bits.subspan(begin, ((column + 1) * bits.size() / columns.size()) - begin);
    columns[column] =
        std::accumulate(stretch.begin(), stretch.end(), 0.0) / static_cast<double>(stretch.size());
  }
}

/// Any two choices lie about 1 apart.
void write_choice(std::size_t choice, std::size_t choices, std::span<double> columns) {
  if (choices == columns.size()) {
    columns[choice] = 1 / std::numbers::sqrt2;
    return;
  }
  Rng code(choice);
  for (double& column : columns) column = code.chance(0.5) ? std::sqrt(2.0 / kMostColumns) : 0;
}

}  // namespace

Features::Features(const ParameterSpace& space) : space_(space) {
  std::size_t group = 0;
  for (const Parameter& parameter : space.parameters()) {
    const bool shared = parameter.kind != Parameter::Kind::bits || parameter.width > kMostColumns;
    for (std::size_t column = 0; column < columns_of(parameter); ++column)
      groups_.push_back(shared ? group : group++);
    if (shared) ++group;
  }
  if (groups_.empty()) groups_.push_back(0);
}

void Features::append(const Point& point, Rows& rows) const {
  std::size_t position = rows.values.size();
  rows.values.resize(position + rows.columns);
  for (const Parameter& parameter : space_.parameters()) {
    const std::span<double> columns(&rows.values[position], columns_of(parameter));
    position += columns.size();
    const bool category = parameter.kind == Parameter::Kind::choice && !parameter.ordered;
    if (!parameter.is_set(point)) {
      std::ranges::fill(columns, category ? 0 : 0.5);
    } else if (category) {
      write_choice(static_cast<std::size_t>(point[parameter.offset]), parameter.choices.size(), columns);
    } else if (parameter.kind == Parameter::Kind::bits) {
      write_bits(parameter.slots(point), columns);
    } else {
      columns.front() = parameter.to_unit(point[parameter.offset]);
    }
  }
}

}  // namespace vega::search
