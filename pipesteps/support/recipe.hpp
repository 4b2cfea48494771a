#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "vega/class_factory.hpp"
#include "vega/tensor.hpp"

namespace vega::steps {

/// All that a trial is made from.
struct Recipe {
  Value dataset;
  Value description;
  Value trainer;
  /// Null for the default.
  Value refitter;
  /// The weights to start from, less those under `fresh_prefixes`.
  std::filesystem::path weights;
  std::vector<std::string> fresh_prefixes;
  /// Stands in for the content of `weights` while a pipeline is checked.
  std::map<std::string, Shape> planned_shapes;
  /// What searches have chosen, by dotted key, less what went into `description`.
  Value hyperparameters;
  std::int64_t seed = 0;
  bool in_search = false;

  [[nodiscard]] Value to_value() const;
  static Recipe from_value(const Value& value);
  void forget_weights();
  [[nodiscard]] ClassSpec trainer_spec() const { return ClassSpec::flat(trainer, "Trainer"); }
  [[nodiscard]] const ClassInfo& trainer_class(const ClassFactory& factory) const;
};

/// For each key that names a class, the classes that it may name.
using Rivals = std::map<std::string, std::vector<std::string>>;

/// `recipe` with chosen values, by dotted key, laid over it. Where one of them names a class, the parameters
/// that only its rivals take are dropped; without `rivals`, those that only other classes of its kind do.
Recipe with_settings(Recipe recipe, const Value& settings, const ClassFactory& factory,
                     const Rivals* rivals = nullptr);

/// What `recipe` holds for a dotted key, or null.
Value setting_of(const Recipe& recipe, const std::string& key);

}  // namespace vega::steps
