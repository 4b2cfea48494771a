#pragma once

// For a plugin that adds an operation. Build it with `vega_add_plugin(... TORCH)`, and include the ATen
// operators that it calls, such as <ATen/ops/gelu.h>.

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <vector>

#include "vega/operation.hpp"

namespace vega {

/// An operation that every engine can run, and that autograd differentiates. Register it as an `Operation`.
class __attribute__((visibility("default"))) TorchOperation : public Operation {
 public:
  struct Call {
    /// With PyTorch's shapes: the batch first, then channels, rows and columns. They must not be changed.
    std::vector<at::Tensor> inputs;
    /// In the order of `weights()`. Those that are not trainable may be updated in place.
    std::vector<at::Tensor> weights;
    bool training = false;
    /// The source of all random numbers, so that a resumed run draws the same ones.
    at::Generator generator;
  };

  /// One row for each sample, of the shape that `output_shape` gave.
  [[nodiscard]] virtual at::Tensor forward(const Call& call) const = 0;
};

}  // namespace vega
