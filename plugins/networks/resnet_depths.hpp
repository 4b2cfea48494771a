#pragma once

#include <array>
#include <cstdint>
#include <map>

namespace vega::networks {

/// For each depth of Vega's ResNet, the blocks in its four stages.
inline const std::map<std::int64_t, std::array<int, 4>> kResNetBlocks = {
    {18, {2, 2, 2, 2}}, {20, {3, 3, 3, 2}},   {34, {3, 4, 6, 3}},
    {50, {3, 4, 6, 3}}, {101, {3, 4, 23, 3}}, {152, {3, 8, 36, 3}}};

}  // namespace vega::networks
