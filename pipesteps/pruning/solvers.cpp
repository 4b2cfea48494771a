#include "pipesteps/pruning/solvers.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace vega::pruning {
namespace {

/// The ridge as a share of the diagonal: the least, and what is added if there are as many variables as rows.
constexpr double kLeastRidge = 1e-4;
constexpr double kRidgeAtParity = 0.1;
/// For inputs that are all zero.
constexpr double kTiny = 1e-12;

/// The transpose, since Eigen stores by column.
auto transposed(const Matrix& matrix) {
  return Eigen::Map<const Eigen::MatrixXf, 0, Eigen::OuterStride<>>(matrix[0].data(), matrix.columns(),
                                                                    matrix.rows(), matrix.pitch());
}

/// A symmetric matrix that loses rows and columns. Only its lower half is kept up.
class Shrinking {
 public:
  Shrinking(const Matrix& matrix, std::span<const Index> indices)
      : values_(transposed(matrix.part(indices, indices)).cast<double>()), size_(std::ssize(indices)) {}

  [[nodiscard]] double diagonal(Index index) const { return values_(index, index); }

  /// Returns a column without its diagonal. The last row and column take its place.
  Eigen::VectorXd take(Index index) {
    Eigen::VectorXd column(size_);
    for (Index row = 0; row < size_; ++row) column[row] = at(row, index);
    const Index last = --size_;
    for (Index row = 0; row < last; ++row) at(row, index) = at(row == index ? last : row, last);
    column[index] = column[last];
    return column.head(last);
  }

  /// Subtracts `first * second' + second * first'`.
  void subtract(const Eigen::VectorXd& first, const Eigen::VectorXd& second) {
    for (Index column = 0; column < size_; ++column) {
      const Index count = size_ - column;
      values_.col(column).segment(column, count) -=
          (second[column] * first.tail(count)) + (first[column] * second.tail(count));
    }
  }

 private:
  double& at(Index row, Index column) { return values_(std::max(row, column), std::min(row, column)); }

  Eigen::MatrixXd values_;
  Index size_;
};

Matrix inverse(const Matrix& matrix) {
  Matrix identity(matrix.rows(), matrix.rows());
  for (Index row = 0; row < matrix.rows(); ++row) identity[row][row] = 1;
  return Solver(matrix).solve(identity);
}

}  // namespace

void regularize(Matrix& inner_products, Index rows) {
  const Index size = inner_products.rows();
  double mean = 0;
  for (Index i = 0; i < size; ++i) mean += inner_products[i][i] / static_cast<double>(size);
  const double share = kLeastRidge + (kRidgeAtParity * static_cast<double>(size) / static_cast<double>(rows));
  // By its own size alone, an input that was hardly ever active could get huge weights.
  for (Index i = 0; i < size; ++i)
    inner_products[i][i] += static_cast<float>((share * (inner_products[i][i] + mean) / 2) + kTiny);
}

struct Solver::State {
  Eigen::LLT<Eigen::MatrixXf> factors;
};

Solver::Solver(const Matrix& matrix) : state_(std::make_unique<State>()) {
  Eigen::MatrixXf dense = transposed(matrix);
  // Rounding can leave a large matrix short of definite.
  for (double more = kLeastRidge; state_->factors.compute(dense).info() != Eigen::Success; more *= 10) {
    if (more > 1) throw std::runtime_error("a layer's equations have no solution");
    dense.diagonal() *= static_cast<float>(1 + more);
  }
}

Solver::~Solver() = default;

Matrix Solver::solve(const Matrix& right_sides) const {
  Eigen::MatrixXf solved = transposed(right_sides).transpose();
  state_->factors.solveInPlace(solved);
  Matrix result(solved.rows(), solved.cols());
  for (Index row = 0; row < result.rows(); ++row) std::ranges::copy(solved.row(row), result[row].begin());
  return result;
}

struct Elimination::State {
  Shrinking precision;
  Shrinking weights;
  /// The place of each candidate in the matrices, and the reverse.
  std::vector<Index> places;
  std::vector<Index> candidates;
};

Elimination::Elimination(const Matrix& moments, const Matrix& weights, std::span<const Index> candidates)
    : state_(
          std::make_unique<State>(Shrinking(inverse(moments), candidates), Shrinking(weights, candidates))) {
  state_->places.resize(candidates.size());
  std::iota(state_->places.begin(), state_->places.end(), 0);
  state_->candidates = state_->places;
}

Elimination::Elimination(Elimination&& other) noexcept = default;
Elimination::~Elimination() = default;

double Elimination::cost(Index candidate) const {
  const Index place = state_->places[candidate];
  return std::abs(state_->weights.diagonal(place) / state_->precision.diagonal(place));
}

// The step of Optimal Brain Surgeon, on the inner products of the weights in place of the weights.
void Elimination::remove(Index candidate) {
  auto& [precision, weights, places, candidates] = *state_;
  const Index place = places[candidate];
  const double pivot = precision.diagonal(place);
  const double norm = weights.diagonal(place);
  const Eigen::VectorXd shares = precision.take(place) / pivot;
  precision.subtract(shares, shares * (pivot / 2));
  weights.subtract(shares, weights.take(place) - (shares * (norm / 2)));
  candidates[place] = candidates.back();
  places[candidates.back()] = place;
  candidates.pop_back();
}

}  // namespace vega::pruning
