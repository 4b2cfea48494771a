#pragma once

#include <string>
#include <vector>

#include "vega/model.hpp"

namespace vega::torchscript {

/// A module's `forward`, and the weights that it reads as `self.w0`, `self.w1` and so on.
struct Script {
  std::string source;
  std::vector<const Tensor*> weights;
};

/// Of a folded model. Only numbers from it get into the source, and no names.
Script write_script(const Model& model);

}  // namespace vega::torchscript
