#pragma once

#include <vector>

#include "pipesteps/pruning/matrix.hpp"

namespace vega::pruning {

/// `outputs = inputs * weights + offsets`.
struct LinearMap {
  Matrix weights;
  std::vector<double> offsets;
};

struct Regression {
  /// A row for each observation.
  Matrix inputs;
  Matrix targets;
  /// What is added to the outputs before they are compared with the targets.
  std::vector<Matrix> addends;
  /// More than one are for outputs that a ReLU follows, so that any value below zero is as good as another.
  int rounds = 1;
  /// The first round aims at the targets below zero too, unless this says that they mean nothing.
  bool one_sided = false;
  bool fits_offsets = true;
};

struct Fit {
  LinearMap map;
  /// Of the outputs.
  std::vector<double> means;
  std::vector<double> variances;
};

/// Ridge regression toward `guess`.
Fit solve(Regression problem, LinearMap guess);

}  // namespace vega::pruning
