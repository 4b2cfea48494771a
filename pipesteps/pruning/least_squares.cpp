#include "pipesteps/pruning/least_squares.hpp"

#include <algorithm>

#include "pipesteps/pruning/solvers.hpp"

namespace vega::pruning {
namespace {

/// As a share of an input's squares.
constexpr double kRounding = 1e-7;

void add(Matrix& to, const Matrix& other) {
  for (Index row = 0; row < other.rows(); ++row)
    std::ranges::transform(to[row], other[row], to[row].begin(), std::plus());
}

std::vector<double> column_squares(const Matrix& matrix) {
  std::vector<double> sums(matrix.columns());
  for (Index row = 0; row < matrix.rows(); ++row) {
    std::ranges::transform(sums, matrix[row], sums.begin(),
                           [](double sum, double value) { return sum + (value * value); });
  }
  return sums;
}

/// What `start` lacks of the targets. With the `change` that the last round made, an output that a ReLU
/// would zero just as it does the target is asked to stay where it is.
Matrix shortfall(const Matrix& targets, const Matrix& start, const Matrix* change) {
  Matrix result(targets.rows(), targets.columns());
  for (Index row = 0; row < result.rows(); ++row) {
    const std::span<const float> target = targets[row];
    const std::span<const float> from = start[row];
    const std::span<float> lack = result[row];
    std::ranges::transform(target, from, lack.begin(), std::minus());
    if (change == nullptr) continue;
    const std::span<const float> changed = (*change)[row];
    for (std::size_t i = 0; i < lack.size(); ++i) {
      const float still = std::min(changed[i], -from[i]);
      const float moved = lack[i];
      lack[i] = target[i] <= 0 ? still : moved;
    }
  }
  return result;
}

}  // namespace

Fit solve(Regression problem, LinearMap guess) {
  Matrix& inputs = problem.inputs;
  Matrix outputs = product(inputs, guess.weights);
  outputs.shift(guess.offsets, 1);
  Matrix start = outputs;
  for (const Matrix& addend : problem.addends) add(start, addend);

  std::vector<double> centre(inputs.columns());
  if (problem.fits_offsets) centre = inputs.column_means();
  inputs.shift(centre, -1);
  Matrix moments = inner_products(inputs);
  regularize(moments, inputs.rows());
  // All that centring leaves of a constant input is rounding, which must not be fitted.
  for (Index i = 0; i < moments.rows(); ++i)
    moments[i][i] +=
        static_cast<float>(kRounding * centre[i] * centre[i] * static_cast<double>(inputs.rows()));
  const Solver solver(moments);
  LinearMap step{.offsets = std::vector<double>(outputs.columns())};
  Matrix change(outputs.rows(), outputs.columns());
  for (int round = 0; round < problem.rounds; ++round) {
    const Matrix lack = shortfall(problem.targets, start, round > 0 || problem.one_sided ? &change : nullptr);
    if (problem.fits_offsets) step.offsets = lack.column_means();
    step.weights = solver.solve(inner_products(inputs, lack));
    change = product(inputs, step.weights);
    change.shift(step.offsets, 1);
  }

  add(guess.weights, step.weights);
  for (Index column = 0; column < outputs.columns(); ++column) {
    guess.offsets[column] += step.offsets[column];
    for (Index row = 0; row < inputs.columns(); ++row)
      guess.offsets[column] -= centre[row] * step.weights[row][column];
  }
  add(outputs, change);
  Fit fit{std::move(guess), outputs.column_means()};
  outputs.shift(fit.means, -1);
  fit.variances = column_squares(outputs);
  for (double& variance : fit.variances) variance /= static_cast<double>(outputs.rows());
  return fit;
}

}  // namespace vega::pruning
