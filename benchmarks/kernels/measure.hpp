#pragma once

#include "networks.hpp"

namespace vega::benchmark {

struct Settings {
  int threads = 1;
  double seconds = 1;
};

/// Prints a line for each workload.
void report(const std::vector<std::string>& names, const Settings& settings);

}  // namespace vega::benchmark
