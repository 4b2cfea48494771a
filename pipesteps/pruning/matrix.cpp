#include "pipesteps/pruning/matrix.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "vega/kernels/gemm.hpp"

namespace vega::pruning {
namespace {

/// So many rows of the tall matrices stay in the cache while all panels pass over them.
constexpr Index kRowsAtOnce = 256;

/// Calls `work` with the first column and the width of each panel.
void for_panels(Index columns, const std::function<void(Index, Index)>& work) {
  const Index width = kernels::max_panel_width();
  tbb::parallel_for(Index{0}, columns, width, [&](Index first) {
    const kernels::FlushDenormals flush;
    work(first, std::min(width, columns - first));
  });
}

Matrix inner_products(const Matrix& left, const Matrix& right, bool lower_half) {
  Matrix result(left.columns(), right.columns());
  for (Index row = 0; row < left.rows(); row += kRowsAtOnce) {
    for_panels(right.columns(), [&](Index first, Index width) {
      const Index top = lower_half ? first : 0;
      kernels::multiply({.rows = result.rows() - top,
                         .columns = width,
                         .depth = std::min(kRowsAtOnce, left.rows() - row),
                         .a = {&left[row][top], left.pitch()},
                         .b = {&right[row][first], right.pitch()},
                         .c = {&result[top][first], result.pitch()},
                         .transpose_a = true,
                         .accumulate = true});
    });
  }
  return result;
}

}  // namespace

Matrix::Matrix(Index rows, Index columns)
    : rows_(rows), columns_(columns), pitch_(kernels::pitch_for(columns)), values_(rows * pitch_) {}

Matrix Matrix::part(std::span<const Index> rows, std::span<const Index> columns) const {
  Matrix result(std::ssize(rows), std::ssize(columns));
  for (Index row = 0; row < result.rows(); ++row) {
    const std::span<const float> source = (*this)[rows[row]];
    std::ranges::transform(columns, result[row].begin(), [&](Index column) { return source[column]; });
  }
  return result;
}

std::vector<double> Matrix::column_means() const {
  std::vector<double> means(columns_);
  for (Index row = 0; row < rows_; ++row)
    std::ranges::transform(means, (*this)[row], means.begin(), std::plus());
  for (double& mean : means) mean /= static_cast<double>(rows_);
  return means;
}

void Matrix::shift(std::span<const double> row, double factor) {
  std::vector<float> step(row.size());
  std::ranges::transform(row, step.begin(), [&](double value) { return static_cast<float>(factor * value); });
  for (Index index = 0; index < rows_; ++index)
    std::ranges::transform((*this)[index], step, (*this)[index].begin(), std::plus());
}

Matrix product(const Matrix& left, const Matrix& right) {
  Matrix result(left.rows(), right.columns());
  for (Index row = 0; row < left.rows(); row += kRowsAtOnce) {
    for_panels(right.columns(), [&](Index first, Index width) {
      kernels::multiply({.rows = std::min(kRowsAtOnce, left.rows() - row),
                         .columns = width,
                         .depth = left.columns(),
                         .a = {left[row].data(), left.pitch()},
                         .b = {&right[0][first], right.pitch()},
                         .c = {&result[row][first], result.pitch()}});
    });
  }
  return result;
}

Matrix inner_products(const Matrix& left, const Matrix& right) { return inner_products(left, right, false); }

Matrix inner_products(const Matrix& both) {
  Matrix result = inner_products(both, both, true);
  for (Index row = 0; row < result.rows(); ++row) {
    for (Index column = 0; column < row; ++column) result[column][row] = result[row][column];
  }
  return result;
}

}  // namespace vega::pruning
