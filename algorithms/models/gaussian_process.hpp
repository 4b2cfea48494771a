#pragma once

#include <memory>
#include <vector>

#include "algorithms/models/features.hpp"
#include "algorithms/models/statistics.hpp"

namespace vega::search {

/// A Matern 5/2 kernel with noise, for targets of about unit variance.
struct Kernel {
  /// The most probable kernel for the data. With `warped`, each column also gets a Kumaraswamy warp.
  static Kernel fit(const Rows& inputs, const std::vector<double>& targets,
                    const std::vector<std::size_t>& groups, bool warped);

  /// The log posterior density up to a constant, and its gradient by `logs`.
  double log_posterior(const Rows& inputs, const std::vector<double>& targets,
                       std::vector<double>& gradient) const;

  /// Each column's group. A group has one length scale.
  std::vector<std::size_t> groups;
  /// Logarithms: of the signal's variance, the noise's, each length scale, and each column's two warp shapes
  /// if any.
  std::vector<double> logs;
};

/// Regression with a constant mean, which is estimated too.
class GaussianProcess {
 public:
  GaussianProcess(const Kernel& kernel, const Rows& inputs, const std::vector<double>& targets);

  /// Of the function, without its noise.
  [[nodiscard]] std::vector<Belief> predict(const Rows& inputs) const;

 private:
  struct Solved;
  std::shared_ptr<const Solved> solved_;
};

}  // namespace vega::search
