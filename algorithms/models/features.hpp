#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "vega/search_space.hpp"

namespace vega::search {

/// A dense table, row after row.
struct Rows {
  std::size_t columns = 0;
  std::vector<double> values;

  [[nodiscard]] std::size_t size() const { return values.size() / columns; }
  std::span<const double> operator[](std::size_t row) const { return {&values[row * columns], columns}; }
};

/// Turns points into the inputs of a model, each in [0, 1]. Numbers and numeric choices take one column,
/// other choices one each, and bits one each or, if they are many, one for each stretch of them.
class Features {
 public:
  explicit Features(const ParameterSpace& space);

  [[nodiscard]] Rows blank() const { return {groups_.size()}; }
  void append(const Point& point, Rows& rows) const;
  /// For each column, the index of its group. The columns of one category share a group.
  [[nodiscard]] const std::vector<std::size_t>& groups() const { return groups_; }

 private:
  const ParameterSpace& space_;
  std::vector<std::size_t> groups_;
};

}  // namespace vega::search
