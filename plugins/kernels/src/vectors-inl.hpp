// Vector helpers, compiled once for each target.
#if defined(VEGA_KERNELS_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VEGA_KERNELS_VECTORS_INL
#undef VEGA_KERNELS_VECTORS_INL
#else
#define VEGA_KERNELS_VECTORS_INL
#endif

#include "targets.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "vega/kernels/simd.hpp"

// Loops over arrays of vectors must unroll fully, or the arrays stay in memory. With a check at every access,
// that would take minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#define VEGA_UNROLL
#else
#define VEGA_UNROLL _Pragma("GCC unroll 16")
#endif

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
template <Index kCount>
using Vectors = std::array<Vector, kCount>;

inline constexpr Floats kFloats;
inline constexpr Index kLanes = hn::MaxLanes(kFloats);
inline constexpr Index kRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;

HWY_INLINE Vector zero() { return hn::Zero(kFloats); }
HWY_INLINE Vector splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, kFloats, to); }

template <Index kCount>
HWY_INLINE Vectors<kCount> filled(Vector value) {
  Vectors<kCount> vectors;
  VEGA_UNROLL
  for (Index i = 0; i < kCount; ++i) vectors[i] = value;
  return vectors;
}

/// Reads at most `count` floats; the other lanes are zero.
HWY_INLINE Vector load_up_to(const float* from, Index count) {
  return count >= kLanes ? load(from) : hn::LoadN(kFloats, from, static_cast<std::size_t>(count));
}

HWY_INLINE void store_up_to(Vector value, float* to, Index count) {
  if (count >= kLanes) {
    store(value, to);
  } else {
    hn::StoreN(value, kFloats, to, static_cast<std::size_t>(count));
  }
}

// These keep NaN, so that a trial that diverges shows it. `Max` and `Min` give their second operand on x86 if
// either is NaN; elsewhere they give the number.
HWY_INLINE Vector at_least(Vector x, float low) {
  return HWY_ARCH_X86 && kLanes > 1 ? hn::Max(splat(low), x)
                                    : hn::IfThenElse(hn::Lt(x, splat(low)), splat(low), x);
}
HWY_INLINE Vector at_most(Vector x, float high) {
  return HWY_ARCH_X86 && kLanes > 1 ? hn::Min(splat(high), x)
                                    : hn::IfThenElse(hn::Gt(x, splat(high)), splat(high), x);
}

/// An epilogue, loaded for one vector of channels.
struct Finisher {
  Vector scale;
  Vector shift;
  Index residual;
  float low;
  float high;

  HWY_INLINE Finisher(const Epilogue& epilogue, Index channel)
      : scale(load(epilogue.scale + channel)),
        shift(load(epilogue.shift + channel)),
        residual(epilogue.residual),
        low(epilogue.low),
        high(epilogue.high) {}

  HWY_INLINE void write(Vector value, float* to) const {
    value = hn::MulAdd(value, scale, shift);
    if (residual != 0) value = hn::Add(value, load(to + residual));
    store(at_most(at_least(value, low), high), to);
  }
};

HWY_INLINE bool inside(Index position, Index size) {
  return static_cast<std::size_t>(position) < static_cast<std::size_t>(size);
}

/// Hides the result from the optimizer, which would otherwise work out dozens of addresses in advance and
/// keep them all on the stack.
template <class T>
HWY_INLINE void move_on(T& position, Index stride) {
  position += stride;
  asm volatile("" : "+r"(position));
}

/// Walks over the cells of consecutive grids without dividing at each step.
struct GridWalk {
  Index height;
  Index width;
  Index x;
  Index y;
  Index image;

  GridWalk(Index first, Index rows, Index columns)
      : height(rows),
        width(columns),
        x(first % columns),
        y(first / columns % rows),
        image(first / columns / rows) {}

  HWY_INLINE void advance() {
    if (++x < width) return;
    x = 0;
    if (++y < height) return;
    y = 0;
    ++image;
  }
};

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#endif
