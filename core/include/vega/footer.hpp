#pragma once

#include <string>
#include <vector>

namespace vega::log {

/// Keeps these lines below the messages on stdout, which must be a terminal, until others replace them. They
/// are shown at the level `info`.
void set_footer(const std::vector<std::string>& lines);

}  // namespace vega::log
