// The operations that have kernels. Each adds its forward steps to a builder, tells it how to go backward,
// and returns its output. Inputs are padded buffers unless stated.
#pragma once

#include <optional>

#include "builder.hpp"
#include "vega/engine.hpp"
#include "vega/kernels/copy.hpp"
#include "vega/kernels/stencil.hpp"
#include "vega/kernels/winograd.hpp"

namespace vega::native {

/// Without bias, which belongs to the `Pointwise` after it. A linear layer is a 1x1 convolution.
struct Convolution {
  kernels::Slide down;
  kernels::Slide across;
  Index inputs = 0;  ///< That one output reads.
  Index outputs = 0;
  Index output_height = 1;
  Index output_width = 1;
  Parameter weights;

  [[nodiscard]] Index taps() const { return down.size * across.size; }
  [[nodiscard]] Index patch_size() const { return taps() * inputs; }

  /// Writes the filters of some outputs as columns.
  void transpose_weights(Index first, Index count, kernels::Rows<float> to) const {
    kernels::transpose({.from = {weights.value + first * patch_size(), patch_size()},
                        .to = to,
                        .rows = count,
                        .columns = patch_size()});
  }
};

/// The method that makes this convolution cheaper than a direct one, if there is one.
std::optional<kernels::Winograd> choose_winograd(const Convolution& layer, Index batch);

Buffer* winograd_convolution(Builder& builder, Buffer* x, const Convolution& layer, kernels::Winograd method);
/// `x` may be dense.
Buffer* direct_convolution(Builder& builder, Buffer* x, const Convolution& layer);
Buffer* depthwise_convolution(Builder& builder, Buffer* x, const Convolution& layer);

Buffer* max_pool(Builder& builder, Buffer* x, const kernels::Axis& down, const kernels::Axis& across);
Buffer* average_pool(Builder& builder, Buffer* x, const kernels::Axis& down, const kernels::Axis& across);

Buffer* group_norm(Builder& builder, Buffer* x, Index groups, double epsilon, Parameter weight,
                   Parameter bias);
/// `factor` has the shape of `x`, or one pixel.
Buffer* multiply(Builder& builder, Buffer* x, Buffer* factor);
Buffer* dropout(Builder& builder, Buffer* x, float probability, std::uint64_t salt);
Buffer* softmax(Builder& builder, Buffer* x);

Buffer* zeros(Builder& builder, Index height, Index width, Index channels);
/// Along channels. The parts may be dense, so this also pads a single buffer.
Buffer* concatenate(Builder& builder, const std::vector<Buffer*>& parts);
/// Keeps the order that the values would have by channel, row and column.
Buffer* reshape(Builder& builder, Buffer* x, Index height, Index width, Index channels);
/// Adds a step that copies all of the narrower buffer to or from the given channel of the wider.
void copy_channels(Builder& builder, Buffer* from, Buffer* to, Index channel = 0);

struct ForeignNode {
  std::shared_ptr<NodeKernel> kernel;
  std::vector<float*> weights;
  std::vector<float*> gradients;
};

/// Runs a node through another engine's kernel. The inputs may be dense.
Buffer* foreign(Builder& builder, const std::vector<Buffer*>& inputs, const ForeignNode& node,
                Buffer* dense_output);

}  // namespace vega::native
