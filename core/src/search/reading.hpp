#pragma once

#include <string>
#include <vector>

#include "vega/schema.hpp"

namespace vega {

/// The keys of an entry of `hyperparameters`, and of `condition`.
Declaration hyperparameter_declaration();
Declaration condition_declaration();

/// `name` in capitals, which must be among `valid`.
std::string read_type_name(const Value& name, const std::vector<std::string>& valid);

/// Calls `read`, and adds the hyperparameter's key to its errors.
template <class Read>
auto naming_hyperparameter(const Value& key, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    if (!key.is_string()) throw;
    throw InputError(fmt::format("{} (hyperparameter '{}')", error.what(), key));
  }
}

}  // namespace vega
