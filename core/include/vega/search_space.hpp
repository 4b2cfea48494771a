#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "vega/component.hpp"
#include "vega/graph.hpp"
#include "vega/rng.hpp"
#include "vega/value.hpp"

namespace vega {

/// A map from each active hyperparameter's dotted key to its value.
using Sample = Value;

/// Hyperparameters with their conditions and forbidden combinations.
class ParameterSpace {
 public:
  ParameterSpace() = default;
  /// From a map of `hyperparameters`, `condition` and `forbidden`, in Vega's format.
  explicit ParameterSpace(const Value& section);

  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] Sample sample(Rng& rng) const;
  /// A few valid samples for checking a config. Between them they hold each end of each range and each choice
  /// (of very many choices, some). Each value's origin is its hyperparameter, with that one's key.
  [[nodiscard]] std::vector<Sample> probes() const;
};

/// Yields the hyperparameters of a step, as listed or made from its model.
class SearchSpace : public Component {
 public:
  static constexpr std::string_view kKind = "search_space";
  struct Context {
    const ClassFactory& factory;
    /// Null if the step has no model, or none that can be built without searched values.
    const Graph* graph = nullptr;
  };
  ~SearchSpace() override;

  [[nodiscard]] virtual ParameterSpace parameters() const = 0;
};

}  // namespace vega
