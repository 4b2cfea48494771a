// What every kernel assumes about memory.
//
// Data is channels-last: a row holds the channels of one pixel, and rows lie `pitch` floats apart. Unless a
// kernel says otherwise, it reads and writes whole vectors, so a pitch must be a multiple of `lanes()`. The
// lanes past the last channel hold unspecified values, which never reach a real channel. Kernels run on the
// calling thread and allocate nothing.
#pragma once

#include <cstddef>
#include <cstdint>

namespace vega::kernels {

using Index = std::ptrdiff_t;

/// Floats in one vector of the instruction set in use.
Index lanes();

/// The name of that instruction set, such as "AVX2".
const char* target_name();

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

/// A pitch for rows of `channels`: whole vectors, and no large power of two, which would crowd cache sets.
Index pitch_for(Index channels);

/// Rows that lie `pitch` floats apart.
template <class T>
struct Rows {
  T* data = nullptr;
  Index pitch = 0;
};

/// Consecutive images of `height` by `width` rows each.
template <class T>
struct Images {
  T* data = nullptr;
  Index height = 1;
  Index width = 1;
  Index pitch = 0;

  [[nodiscard]] T* pixel(Index image, Index y, Index x) const {
    return data + ((image * height + y) * width + x) * pitch;
  }
};

/// How a filter slides along one axis.
struct Slide {
  Index size = 1;
  Index stride = 1;
  Index padding = 0;
  Index dilation = 1;

  [[nodiscard]] Index span() const { return (size - 1) * dilation + 1; }
};

/// `clamp(value * scale + shift + residual, low, high)`, which a kernel applies as it writes each value. This
/// is how inference gets batch norm, residual add and ReLU without a pass of their own.
struct Epilogue {
  const float* scale = nullptr;  ///< By channel. Null: there is no epilogue.
  const float* shift = nullptr;
  Index residual = 0;  ///< How many floats past a value's place its residual lies. Zero: there is none.
  float low = 0;
  float high = 0;
};

/// Makes this thread treat denormal numbers as zero while the object lives; they are very slow on many CPUs.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  std::uint64_t saved_;
};

}  // namespace vega::kernels
