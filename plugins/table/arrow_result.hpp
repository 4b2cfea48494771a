#pragma once

#include <arrow/result.h>

#include <filesystem>

#include "vega/error.hpp"

namespace vega::table {

/// Whatever Arrow fails at while it reads `file` is a fault in the input.
inline void check(const arrow::Status& status, const std::filesystem::path& file) {
  if (!status.ok()) throw InputError(fmt::format("cannot read {}: {}", file.string(), status.message()));
}

template <class T>
T checked(arrow::Result<T> result, const std::filesystem::path& file) {
  check(result.status(), file);
  return std::move(result).ValueUnsafe();
}

}  // namespace vega::table
