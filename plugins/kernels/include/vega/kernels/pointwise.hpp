// Scale and shift by channel, residual add and activation in one pass, and the sums that normalization needs.
// All arrays of a job share one pitch; those "by channel" are a single row.
#pragma once

#include <cstdint>

#include "vega/kernels/simd.hpp"

namespace vega::kernels {

enum class Function : std::uint8_t {
  kIdentity,
  kRelu,
  kRelu6,
  kLeakyRelu,
  kHardSwish,
  kHardSigmoid,
  kSigmoid,
  kTanh,
  kSilu,
};

/// `function(x * scale + shift + residual)`; whatever is null is left out.
struct Affine {
  Index rows = 0;
  Index pitch = 0;
  const float* x = nullptr;
  const float* scale = nullptr;  ///< By channel.
  const float* shift = nullptr;  ///< By channel.
  const float* residual = nullptr;
  Function function = Function::kIdentity;
  float slope = 0;  ///< Of the leaky ReLU.
  float* y = nullptr;
};

void affine(const Affine& argument);

/// `inner = (outer + other) * function'(...)`: the gradient before the activation.
struct AffineGradient {
  Affine forward;  ///< `residual` is not read. If `y` is given, ReLU's derivative is taken from it.
  const float* outer = nullptr;
  const float* other = nullptr;   ///< Optional.
  float* inner = nullptr;         ///< Optional.
  const float* center = nullptr;  ///< By channel; optional.
  float* sums = nullptr;  ///< Optional; two rows, which gain the sums of `inner` and `inner * (x - center)`.
};

void affine_gradient(const AffineGradient& argument);

struct Moments {
  Index rows = 0;
  Index pitch = 0;
  const float* x = nullptr;
  const float* center = nullptr;  ///< By channel; optional.
  float* sums = nullptr;          ///< Two rows, which gain the sums of `x - center` and of its square.
};

void add_moments(const Moments& argument);

/// `result = inner * scale + (x - center) * tilt + offset`: the gradient through a normalization.
struct NormGradient {
  Index rows = 0;
  Index pitch = 0;
  const float* inner = nullptr;
  const float* x = nullptr;
  const float* scale = nullptr;  ///< This and the next three are by channel.
  const float* center = nullptr;
  const float* tilt = nullptr;
  const float* offset = nullptr;
  float* result = nullptr;
};

void norm_gradient(const NormGradient& argument);

/// Zeroes each element with the given probability and scales up the rest. The choice depends only on `key`
/// and on the element's row and channel, so the same job on a gradient is the backward pass.
struct Dropout {
  Index first_row = 0;  ///< The number of the row that `x` points at.
  Index rows = 0;
  Index pitch = 0;
  Index channels = 0;
  const float* x = nullptr;
  float probability = 0;
  std::uint64_t key = 0;
  float* y = nullptr;
};

void dropout(const Dropout& argument);

}  // namespace vega::kernels
