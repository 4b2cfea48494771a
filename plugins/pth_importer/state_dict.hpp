#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "plugins/pickle/pickle.hpp"
#include "vega/weights_file.hpp"

namespace vega::pth {

/// Whether a global is one that describes tensors. That of a whole model is an InputError with advice.
bool describes_tensors(std::string_view module, std::string_view name);

/// An array of numbers outside the pickle, of which tensors are views.
struct Storage {
  /// From the object that stands for it in the pickle.
  explicit Storage(const pickle::Object& reference);

  std::string_view key;
  StoredType type;
};

/// The bytes of each storage, by key.
using Storages = std::map<std::string_view, std::string_view>;

/// The tensors of `root`, or of the one state dict in it. Together they may have `most_bytes` as stored.
Weights state_dict_of(const pickle::Object& root, const Storages& storages, std::size_t most_bytes);

}  // namespace vega::pth
