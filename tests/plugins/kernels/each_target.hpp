#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <functional>
#include <set>
#include <string>

#include "vega/kernels/simd.hpp"

namespace vega::test {

/// Calls `check` once for each target that the kernels were compiled for and this CPU runs.
inline void for_each_target(const std::function<void()>& check) {
  static const std::int64_t supported = hwy::SupportedTargets();
  std::set<std::string> seen;
  for (std::int64_t targets = supported; targets != 0; targets &= targets - 1) {  // Drops the best each time.
    hwy::SetSupportedTargetsForTest(targets);
    if (!seen.insert(kernels::target_name()).second) continue;
    SCOPED_TRACE(kernels::target_name());
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace vega::test
