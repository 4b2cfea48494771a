#pragma once

#include <vector>

#include "pipesteps/support/setup.hpp"

namespace vega::steps {

/// From `objective_keys`: a name, a list of names, or a map from names to MAX or MIN. By default the
/// trainer's first metric. `example` tells what a trial reports.
std::vector<Objective> read_objectives(const Value& keys, const Setup& example);

}  // namespace vega::steps
