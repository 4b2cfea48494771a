#pragma once

#include <tbb/global_control.h>

#include <algorithm>
#include <cstddef>

namespace vega::data {

constexpr std::size_t kCacheLine = 64;

constexpr std::size_t whole_lines(std::size_t bytes) {
  return (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
}

/// oneTBB complains on stderr of an arena with more threads than the process may use.
inline int usable_threads(int budget) {
  if (budget <= 1) return 1;
  const std::size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(budget, allowed));
}

}  // namespace vega::data
