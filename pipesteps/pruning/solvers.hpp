#pragma once

#include <memory>
#include <span>

#include "pipesteps/pruning/matrix.hpp"

namespace vega::pruning {

/// Adds a ridge to the inner products of `rows` observations: the fewer for each variable, the higher. It
/// makes them positive definite, and keeps what is solved from them from fitting noise.
void regularize(Matrix& inner_products, Index rows);

/// Solves equations with one positive definite matrix.
class Solver {
 public:
  explicit Solver(const Matrix& matrix);
  ~Solver();

  [[nodiscard]] Matrix solve(const Matrix& right_sides) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Takes inputs from a linear map one by one, while the rest make up for them as well as least squares can.
class Elimination {
 public:
  /// `moments` are the mean products of the inputs, and `weights` the inner products of the map's columns.
  /// Only the `candidates` can be asked about, by their position in that list.
  Elimination(const Matrix& moments, const Matrix& weights, std::span<const Index> candidates);
  Elimination(Elimination&& other) noexcept;
  ~Elimination();

  /// What removing it now would add to the squared error of the outputs.
  [[nodiscard]] double cost(Index candidate) const;
  void remove(Index candidate);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vega::pruning
