#pragma once

#include <vector>

#include "vega/config.hpp"

namespace vega {

/// Replaces each section's `ref` with what it names, and applies the assignments, each one before any other
/// section copies what it changes.
void resolve_references(Value& config, const std::vector<Override>& assignments);

}  // namespace vega
