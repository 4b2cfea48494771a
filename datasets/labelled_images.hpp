#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "vega/value.hpp"

namespace vega::datasets {

/// `augmentation`, then ToTensor and Normalize.
inline Value normalized(Value augmentation, const std::vector<double>& mean,
                        const std::vector<double>& deviation) {
  augmentation.push_back(Value::Map{{"type", "ToTensor"}});
  augmentation.push_back(
      Value::Map{{"type", "Normalize"}, {"mean", Value::list_of(mean)}, {"std", Value::list_of(deviation)}});
  return augmentation;
}

/// `label`, which is that of a record of `file`, counted from 0.
inline std::int64_t checked_label(std::int64_t label, std::int64_t classes, const std::filesystem::path& file,
                                  std::int64_t record) {
  if (label >= 0 && label < classes) return label;
  throw InputError(Origin{file.string()}, "record {} has the label {}, outside 0 to {}", record + 1, label,
                   classes - 1);
}

}  // namespace vega::datasets
