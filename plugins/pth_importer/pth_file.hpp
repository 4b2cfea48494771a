#pragma once

#include <string_view>

#include "vega/tensor.hpp"

namespace vega::pth {

/// Whether `content` begins as one of the formats of `torch.save`.
bool is_pth(std::string_view content);

/// The state dict that `content` is, or holds as a checkpoint does. Each fault is an InputError.
Weights read_pth(std::string_view content);

}  // namespace vega::pth
