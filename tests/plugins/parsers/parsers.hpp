#pragma once

#include <string_view>

namespace vega::test {

/// Gives `content` to each parser of binary files, and returns how many took it. Any failure but an
/// InputError is a fault.
int parse_in_every_way(std::string_view content);

}  // namespace vega::test
