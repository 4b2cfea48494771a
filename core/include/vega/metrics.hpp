#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace vega {

using TrialId = std::int64_t;

/// Scores and costs by name.
using Metrics = std::map<std::string, double>;

struct Objective {
  std::string name;
  bool maximize = true;
};

}  // namespace vega
