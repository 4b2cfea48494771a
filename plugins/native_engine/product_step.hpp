// One pass of a convolution or linear layer, as matrix products over blocks of rows and panels of columns.
//
// For a block, `result = left * weights` gives the output, or in the backward pass the input's gradient.
// There `left' * inputs` also gives the gradient of the weights. A `Lowering` says what those matrices are.
#pragma once

#include <memory>

#include "layers.hpp"
#include "vega/kernels/gemm.hpp"

namespace vega::native {

using kernels::Stack;

/// Some rows of a slice, and the memory for expanding them.
struct Block {
  Slice slice;
  Index first = 0;
  Index count = 0;
  Stack<float> expanded;
};

struct Panel {
  Index first = 0;
  Index count = 0;
};

struct ProductShape {
  Index matrices = 1;
  Index rows_per_sample = 1;
  Index depth = 0;
  Index columns = 0;
  Index expanded_pitch = 0;  ///< Zero if `expand` needs no memory.
  Index packing_rows = 0;    ///< Rows of a panel that `pack_weights` needs as scratch.
  bool uses_spare = false;   ///< Whether `result` and `inputs` do. Then the epilogue is left to `deliver`.
};

class Lowering {
 public:
  virtual ~Lowering() = default;

  [[nodiscard]] virtual ProductShape shape() const = 0;

  /// Before and after the products of a block. They may be called on parts of it, side by side.
  virtual void expand(const Block& block) const = 0;
  virtual void contract(const Block& /*block*/) const {}

  [[nodiscard]] virtual Stack<const float> left(const Block& block) const {
    return block.expanded.read_only();
  }
  virtual void pack_weights(Panel panel, Stack<float> to, float* scratch) const = 0;
  /// Where the product goes, and what then becomes of it.
  [[nodiscard]] virtual Stack<float> result(const Block& block, Panel panel, Stack<float> spare) const = 0;
  virtual void deliver(const Block& /*block*/, Panel /*panel*/, Stack<const float> /*result*/) const {}

  /// The rest is for the backward pass. If a panel of `weights` is a matrix as it lies, this gives it.
  [[nodiscard]] virtual std::optional<Stack<float>> unpacked(Panel /*panel*/, float* /*weights*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual Stack<const float> inputs(const Block& /*block*/, Panel /*panel*/,
                                                  Stack<float> spare) const {
    return spare.read_only();
  }
  virtual void unpack_gradient(Panel /*panel*/, Stack<const float> /*from*/, float* /*to*/,
                               bool /*add*/) const {}
};

/// The buffers of one pass.
struct Operands {
  Buffer* source = nullptr;  ///< The input; in the backward pass, the output's gradient.
  Buffer* target = nullptr;  ///< The output, or the input's gradient; null if that is not wanted.
  Buffer* input = nullptr;   ///< In the backward pass, the input of the forward pass.
  Parameter weights;
  Index weight_count = 0;
};

using MakeLowering = std::function<std::shared_ptr<const Lowering>(const Operands&, bool backward)>;

/// Adds both passes of a layer, and returns its output.
Buffer* add_products(Builder& builder, const std::string& name, Buffer* x, const Convolution& layer,
                     const MakeLowering& lower);

}  // namespace vega::native
