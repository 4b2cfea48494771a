#include "algorithms/models/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace vega::search {
namespace {

using Eigen::ArrayXXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t kSignal = 0;
constexpr std::size_t kNoise = 1;
constexpr std::size_t kLengths = 2;
constexpr double kJitter = 1e-6;

std::size_t first_warp(const Kernel& kernel) { return kLengths + kernel.groups.back() + 1; }
bool is_warped(const Kernel& kernel) { return kernel.logs.size() > first_warp(kernel); }

/// Of one entry of `Kernel::logs`. Lengths grow with the dimension, as distances do.
Belief prior(const Kernel& kernel, std::size_t index) {
  if (index == kSignal) return {0, 1};
  if (index == kNoise) return {std::log(0.05), 1.5};
  if (index >= first_warp(kernel)) return {0, 0.5};
  return {std::log(0.7 * std::sqrt(static_cast<double>(kernel.groups.back() + 1))), 1.3};
}

/// 1 - (1 - x^a)^b, with its derivatives by log a and log b.
struct Warp {
  Warp(double x, double log_a, double log_b) {
    constexpr double kMargin = 1e-3;
    const double log_power = std::exp(log_a) * std::log(std::lerp(kMargin, 1 - kMargin, x));
    const double rest = -std::expm1(log_power);
    const double b = std::exp(log_b);
    const double left = std::pow(rest, b);
    value = 1 - left;
    by_a = b * left / rest * (1 - rest) * log_power;
    by_b = -left * b * std::log(rest);
  }
  double value;
  double by_a;
  double by_b;
};

Warp warp_at(const Kernel& kernel, const Rows& inputs, Index row, Index column) {
  const std::size_t shapes = first_warp(kernel) + (2 * column);
  return {inputs[row][column], kernel.logs[shapes], kernel.logs[shapes + 1]};
}

double column_scale(const Kernel& kernel, Index column) {
  return std::sqrt(5.0) * std::exp(-kernel.logs[kLengths + kernel.groups[column]]);
}

/// Warped, and scaled so that the kernel depends on the plain distance.
MatrixXd scaled(const Kernel& kernel, const Rows& inputs) {
  MatrixXd result(inputs.size(), inputs.columns);
  const bool warped = is_warped(kernel);
  for (Index column = 0; column < result.cols(); ++column) {
    const double scale = column_scale(kernel, column);
    for (Index row = 0; row < result.rows(); ++row) {
      result(row, column) =
          scale * (warped ? warp_at(kernel, inputs, row, column).value : inputs[row][column]);
    }
  }
  return result;
}

ArrayXXd distances(const MatrixXd& a, const MatrixXd& b) {
  MatrixXd squares = -2 * a * b.transpose();
  squares.colwise() += a.rowwise().squaredNorm();
  squares.rowwise() += b.rowwise().squaredNorm().transpose();
  return squares.array().max(0).sqrt();
}

MatrixXd covariance(const Kernel& kernel, const ArrayXXd& distance) {
  return (1 + distance + distance.square() / 3) * (kernel.logs[kSignal] - distance).exp();
}

struct Solution {
  Solution(Kernel given, const Rows& rows, const std::vector<double>& targets)
      : kernel(std::move(given)),
        inputs(scaled(kernel, rows)),
        distance(distances(inputs, inputs)),
        signal(covariance(kernel, distance)) {
    MatrixXd noisy = signal;
    noisy.diagonal().array() += std::exp(kernel.logs[kNoise]) + kJitter;
    factor.compute(noisy);
    MatrixXd sides = MatrixXd::Ones(inputs.rows(), 2);
    std::ranges::copy(targets, sides.data());
    const MatrixXd solved = factor.solve(sides);
    mean = solved.col(0).sum() / solved.col(1).sum();
    weights = solved.col(0) - mean * solved.col(1);
    misfit = weights.dot(sides.col(0));
  }

  Kernel kernel;
  MatrixXd inputs;
  ArrayXXd distance;
  MatrixXd signal;
  Eigen::LLT<MatrixXd> factor;
  double mean;
  VectorXd weights;
  double misfit;
};

}  // namespace

double Kernel::log_posterior(const Rows& inputs, const std::vector<double>& targets,
                             std::vector<double>& gradient) const {
  const Solution solution(*this, inputs, targets);
  const Index count = solution.inputs.rows();
  // Twice the gradient by each entry of the covariance.
  MatrixXd pull = solution.weights * solution.weights.transpose();
  pull -= solution.factor.solve(MatrixXd::Identity(count, count));
  gradient.assign(logs.size(), 0);
  gradient[kSignal] = pull.cwiseProduct(solution.signal).sum() / 2;
  gradient[kNoise] = pull.trace() * std::exp(logs[kNoise]) / 2;

  const ArrayXXd& r = solution.distance;
  const MatrixXd slope = pull.array() * solution.signal.array() * (1 + r) / (3 + 3 * r + r.square());
  MatrixXd by_input = slope * solution.inputs;
  by_input -= slope.rowwise().sum().asDiagonal() * solution.inputs;
  for (Index column = 0; column < by_input.cols(); ++column) {
    gradient[kLengths + groups[column]] -= by_input.col(column).dot(solution.inputs.col(column));
    for (Index row = 0; row < count && is_warped(*this); ++row) {
      const Warp warp = warp_at(*this, inputs, row, column);
      const double by_warped = by_input(row, column) * column_scale(*this, column);
      gradient[first_warp(*this) + (2 * column)] += by_warped * warp.by_a;
      gradient[first_warp(*this) + (2 * column) + 1] += by_warped * warp.by_b;
    }
  }

  double density = (-solution.misfit / 2) - solution.factor.matrixLLT().diagonal().array().log().sum();
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const auto [centre, spread] = prior(*this, i);
    const double z = (logs[i] - centre) / spread;
    density -= z * z / 2;
    gradient[i] -= z / spread;
  }
  return density;
}

Kernel Kernel::fit(const Rows& inputs, const std::vector<double>& targets,
                   const std::vector<std::size_t>& groups, bool warped) {
  // Resilient propagation: it follows only the gradient's signs, and gets near enough in a few steps.
  constexpr int kSteps = 14;
  constexpr double kLongestStep = 0.8;
  Kernel kernel{groups};
  kernel.logs.resize(first_warp(kernel) + (warped ? 2 * groups.size() : 0));
  for (std::size_t i = 0; i < kernel.logs.size(); ++i) kernel.logs[i] = prior(kernel, i).mean;
  std::vector<double> steps(kernel.logs.size(), 0.3);
  std::vector<double> before(steps.size());
  std::vector<double> gradient;
  for (int round = 0; round < kSteps && !targets.empty(); ++round) {
    kernel.log_posterior(inputs, targets, gradient);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const double agreement = gradient[i] * before[i];
      if (agreement != 0) steps[i] = std::min(steps[i] * (agreement > 0 ? 1.2 : 0.5), kLongestStep);
      const auto [centre, spread] = prior(kernel, i);
      if (gradient[i] != 0) kernel.logs[i] += std::copysign(steps[i], gradient[i]);
      kernel.logs[i] = std::clamp(kernel.logs[i], centre - (4 * spread), centre + (4 * spread));
      before[i] = agreement < 0 ? 0 : gradient[i];
    }
  }
  return kernel;
}

struct GaussianProcess::Solved {
  Solution solution;
};

GaussianProcess::GaussianProcess(const Kernel& kernel, const Rows& inputs, const std::vector<double>& targets)
    : solved_(std::make_shared<Solved>(Solved{{kernel, inputs, targets}})) {}

std::vector<Belief> GaussianProcess::predict(const Rows& inputs) const {
  const Solution& known = solved_->solution;
  MatrixXd across = covariance(known.kernel, distances(known.inputs, scaled(known.kernel, inputs)));
  std::vector<Belief> beliefs(inputs.size());
  for (Index i = 0; i < across.cols(); ++i) beliefs[i].mean = known.mean + across.col(i).dot(known.weights);
  known.factor.matrixL().solveInPlace(across);
  const double variance = std::exp(known.kernel.logs[kSignal]);
  for (Index i = 0; i < across.cols(); ++i) {
    beliefs[i].deviation = std::sqrt(std::max(variance - across.col(i).squaredNorm(), kJitter));
  }
  return beliefs;
}

}  // namespace vega::search
