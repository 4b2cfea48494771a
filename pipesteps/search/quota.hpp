#pragma once

#include <string>
#include <vector>

#include "vega/metrics.hpp"
#include "vega/value.hpp"

namespace vega::steps {

/// `general.quota`: terms such as `flops < 0.1`, `params in [10, 500]` and `model_valid`, joined by `and`.
class Quota {
 public:
  struct Miss {
    /// How far the costs are outside their bounds, relative to those. Zero if all are met.
    double distance = 0;
    std::string text;
  };

  explicit Quota(const Value& expression);

  /// Whether a model that cannot be built is rejected, where otherwise it is an error.
  [[nodiscard]] bool rejects_invalid() const { return rejects_invalid_; }
  [[nodiscard]] bool bounds(const std::string& cost) const;
  [[nodiscard]] bool has_bounds() const { return !bounds_.empty(); }
  /// Costs that are not among `costs` count as met.
  [[nodiscard]] Miss check(const Metrics& costs) const;

 private:
  /// Open for `<` and `>`, closed for `in`.
  struct Bound {
    std::string cost;
    double low;
    double high;
    bool closed;
    std::string text;
  };
  std::vector<Bound> bounds_;
  bool rejects_invalid_ = false;
};

}  // namespace vega::steps
