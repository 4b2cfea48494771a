#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "vega/component.hpp"
#include "vega/graph.hpp"
#include "vega/parameter.hpp"
#include "vega/rng.hpp"
#include "vega/value.hpp"

namespace vega {

/// A map from each active hyperparameter's dotted key to its value.
using Candidate = Value;

/// Hyperparameters with their conditions and forbidden combinations.
class ParameterSpace {
 public:
  ParameterSpace() = default;
  /// From a map of `hyperparameters`, `condition`, `forbidden` and `prune_ratio`, in Vega's format. Its other
  /// keys are not looked at.
  explicit ParameterSpace(const Value& section);

  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] Candidate sample(Rng& rng) const;
  /// A few valid samples for checking a config. Between them they hold each end of each range and each choice
  /// (of very many choices, some). Each value's origin is its hyperparameter, with that one's key.
  [[nodiscard]] std::vector<Candidate> probes() const;
  /// Whether `sample` has exactly the active keys, with legal values and no forbidden combination.
  [[nodiscard]] bool contains(const Candidate& sample) const;

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const Parameter* find(std::string_view key) const;
  /// As `find`, but an unknown key is an error that gives the nearest known one.
  [[nodiscard]] const Parameter& get(std::string_view key, const Origin& asked_at) const;

  /// A point with nothing set.
  [[nodiscard]] Point blank() const;
  [[nodiscard]] Point draw(Rng& rng) const;
  /// Makes a changed point obey the conditions: clears what is inactive, and draws what is active and unset.
  /// Returns false if the result is forbidden.
  [[nodiscard]] bool repair(Point& point, Rng& rng) const;
  /// Visits the valid points, last key fastest, until `visit` returns false. See `Parameter::advance`.
  void walk(const std::function<bool(const Point&)>& visit, bool sliced = false) const;
  [[nodiscard]] Candidate decode(const Point& point) const;
  /// Keys that `sample` lacks stay unset. An unknown key or an illegal value is an InputError.
  [[nodiscard]] Point encode(const Candidate& sample) const;

 private:
  /// Holds if the parameter is set, and is (or if `negated`, is not) among `values` or in `interval`.
  struct Test {
    std::size_t parameter = 0;
    std::vector<std::vector<double>> values;
    std::optional<std::pair<double, double>> interval;
    bool negated = false;
  };

  [[nodiscard]] std::size_t position(std::string_view key, const Origin& asked_at) const;
  void read_condition(const Value& entry);
  void read_forbidden(const Value& entry);
  void order_parents_first();
  [[nodiscard]] bool holds(const Test& test, const Point& point) const;
  [[nodiscard]] bool is_active(std::size_t parameter, const Point& point) const;
  [[nodiscard]] const std::vector<Test>* violated(const Point& point) const;
  /// Sets the ancestors of `parameter` so that it is likely to be active.
  void activate(std::size_t parameter, Point& point, Rng& rng) const;

  std::vector<Parameter> parameters_;
  std::map<std::string, std::size_t, std::less<>> positions_;
  /// For each parameter, the tests of which one must hold.
  std::vector<std::vector<Test>> conditions_;
  std::vector<std::vector<Test>> forbidden_;
  std::vector<std::size_t> order_;
  /// For when nearly everything is forbidden.
  Point known_valid_;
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
