#pragma once

#include <string>
#include <utility>
#include <vector>

#include "vega/tensor.hpp"

namespace vega::pth {

using StateDict = std::vector<std::pair<std::string, const Tensor*>>;

/// The pickle that `torch.save` would write for these tensors. It holds no values, but refers to the storage
/// of each tensor by its position.
std::string pickle(const StateDict& tensors);

}  // namespace vega::pth
