#pragma once

#include <string>
#include <vector>

#include "vega/graph.hpp"

namespace vega::benchmark {

struct Workload {
  Graph graph;
  std::int64_t batch_size = 64;
};

std::vector<std::string> standard_workloads();

/// One of the standard ones, or `random<seed>`.
Workload make_workload(const std::string& name);

}  // namespace vega::benchmark
