#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace vega::pruning {

using Index = std::ptrdiff_t;

/// Rows of floats, padded as the vector kernels want them. It starts as zeros.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index columns);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index pitch() const { return pitch_; }
  std::span<float> operator[](Index row) { return std::span(values_).subspan(row * pitch_, columns_); }
  std::span<const float> operator[](Index row) const {
    return std::span(values_).subspan(row * pitch_, columns_);
  }

  [[nodiscard]] Matrix part(std::span<const Index> rows, std::span<const Index> columns) const;
  [[nodiscard]] std::vector<double> column_means() const;
  /// Adds `factor` times `row` to each row.
  void shift(std::span<const double> row, double factor);

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  Index pitch_ = 0;
  std::vector<float> values_;
};

// These use the threads of the caller's oneTBB arena, and their results do not depend on how many those are.

Matrix product(const Matrix& left, const Matrix& right);
/// The transpose of `left`, times `right`.
Matrix inner_products(const Matrix& left, const Matrix& right);
/// The same with itself, in half the time.
Matrix inner_products(const Matrix& both);

}  // namespace vega::pruning
