// The matrix product behind every dense convolution and linear layer.
#pragma once

#include <span>

#include "vega/kernels/simd.hpp"

namespace vega::kernels {

/// The most columns that one product may have: as many as fit the registers.
Index max_panel_width();

/// A stack of matrices whose rows are whole vectors.
template <class T>
struct Stack {
  T* data = nullptr;
  Index pitch = 0;
  Index matrix_stride = 0;

  [[nodiscard]] Stack<const T> read_only() const { return {data, pitch, matrix_stride}; }
};

/// Memory that is wanted soon. A product leaves the memory bus idle, so it fetches some of this as it goes.
struct Lookahead {
  static constexpr Index kLine = 16;

  std::span<const std::span<const float>> ranges;
  Index position = 0;            ///< In the first range.
  float floats_per_product = 0;  ///< The pace, for each multiply-accumulate.
};

/// `count` products `c = a * b` of one panel of columns each.
struct Product {
  Index rows = 0;
  Index columns = 0;  ///< Rounded up to whole vectors; at most `max_panel_width()`.
  Index depth = 0;
  Stack<const float> a;  ///< Read one float at a time, so any pitch will do.
  Stack<const float> b;
  Stack<float> c;
  Index count = 1;
  bool transpose_a = false;  ///< `a` is stored as `depth` by `rows`.
  bool accumulate = false;   ///< Add to `c`.
  Epilogue epilogue;
  Lookahead* lookahead = nullptr;
};

void multiply(const Product& argument);

}  // namespace vega::kernels
