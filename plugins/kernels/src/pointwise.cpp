#include "vega/kernels/pointwise.hpp"

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pointwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include "activation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

// One vector of channels in a few consecutive rows. Whatever goes by channel stays in registers for a strip.
struct Strip {
  Index channel;
  Index begin;
  Index end;
  Index ahead;  // The distance to the same place in the next rows.

  // Strips jump about more than hardware prefetchers can follow.
  HWY_INLINE Vector stream(const float* from) const {
    hwy::Prefetch(from + ahead);
    return load(from);
  }
  HWY_INLINE Vector by_channel(const float* values, float otherwise = 0) const {
    return values != nullptr ? load(values + channel) : splat(otherwise);
  }
};

template <class Visit>
HWY_INLINE void for_each_strip(Index rows, Index pitch, Visit visit) {
  const Index block = std::max<Index>(8, 1024 / pitch) * pitch;
  for (Index first = 0; first < rows * pitch; first += block) {
    const Index end = std::min(first + block, rows * pitch);
    for (Index c = 0; c < pitch; c += kLanes)
      visit(Strip{.channel = c, .begin = first + c, .end = end, .ahead = block});
  }
}

// The sums of `a` and of `a * b`. Two accumulators take turns at the products, to hide their latency.
struct Sums {
  Vector plain;
  Vector products;
  Vector resting;

  HWY_INLINE void add(Vector a, Vector b) {
    plain = hn::Add(plain, a);
    const Vector next = hn::MulAdd(a, b, resting);
    resting = products;
    products = next;
  }
  HWY_INLINE void add_to(float* totals, Index pitch) const {
    store(hn::Add(load(totals), plain), totals);
    store(hn::Add(load(totals + pitch), hn::Add(products, resting)), totals + pitch);
  }
};

template <Function kFunction>
struct Forward {
  static HWY_NOINLINE void run(const Affine job) {
    for_each_strip(job.rows, job.pitch, [&](const Strip strip) HWY_ATTR {
      const Vector scale = strip.by_channel(job.scale, 1);
      const Vector shift = strip.by_channel(job.shift);
      for (Index i = strip.begin; i < strip.end; i += job.pitch) {
        Vector value = hn::MulAdd(strip.stream(job.x + i), scale, shift);
        if (job.residual != nullptr) value = hn::Add(value, strip.stream(job.residual + i));
        store(activate<kFunction>(value, splat(job.slope)), job.y + i);
      }
    });
  }
};

template <Function kFunction>
struct Backward {
  static HWY_NOINLINE void run(const AffineGradient job) {
    const Affine& forward = job.forward;
    for_each_strip(forward.rows, forward.pitch, [&](const Strip strip) HWY_ATTR {
      const Vector scale = strip.by_channel(forward.scale, 1);
      const Vector shift = strip.by_channel(forward.shift);
      const Vector center = strip.by_channel(job.center);
      Sums sums{zero(), zero(), zero()};
      for (Index i = strip.begin; i < strip.end; i += forward.pitch) {
        const Vector x = strip.stream(forward.x + i);
        Vector gradient = strip.stream(job.outer + i);
        if (job.other != nullptr) gradient = hn::Add(gradient, strip.stream(job.other + i));
        const bool from_output = kFunction == Function::kRelu && forward.y != nullptr;
        const Vector at = from_output ? strip.stream(forward.y + i) : hn::MulAdd(x, scale, shift);
        gradient = chain<kFunction>(gradient, at, splat(forward.slope));
        if (job.inner != nullptr) store(gradient, job.inner + i);
        sums.add(gradient, hn::Sub(x, center));
      }
      if (job.sums != nullptr) sums.add_to(job.sums + strip.channel, forward.pitch);
    });
  }
};

using Words = hn::RebindToUnsigned<Floats>;

// MurmurHash3's final mix.
HWY_INLINE hn::Vec<Words> scramble(hn::Vec<Words> bits) {
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(Words(), 0x85EBCA6BU));
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(Words(), 0xC2B2AE35U));
  return hn::Xor(bits, hn::ShiftRight<16>(bits));
}

}  // namespace

void affine(const Affine& job) { run_function<Forward>(job.function, job); }
void affine_gradient(const AffineGradient& job) { run_function<Backward>(job.forward.function, job); }

void add_moments(const Moments& argument) {
  const Moments job = argument;
  for_each_strip(job.rows, job.pitch, [&](const Strip strip) HWY_ATTR {
    const Vector center = strip.by_channel(job.center);
    Sums sums{zero(), zero(), zero()};
    for (Index i = strip.begin; i < strip.end; i += job.pitch) {
      const Vector deviation = hn::Sub(strip.stream(job.x + i), center);
      sums.add(deviation, deviation);
    }
    sums.add_to(job.sums + strip.channel, job.pitch);
  });
}

void norm_gradient(const NormGradient& argument) {
  const NormGradient job = argument;
  for_each_strip(job.rows, job.pitch, [&](const Strip strip) HWY_ATTR {
    const Vector scale = strip.by_channel(job.scale);
    const Vector center = strip.by_channel(job.center);
    const Vector tilt = strip.by_channel(job.tilt);
    const Vector offset = strip.by_channel(job.offset);
    for (Index i = strip.begin; i < strip.end; i += job.pitch) {
      const Vector correction = hn::MulAdd(hn::Sub(strip.stream(job.x + i), center), tilt, offset);
      store(hn::MulAdd(strip.stream(job.inner + i), scale, correction), job.result + i);
    }
  });
}

void dropout(const Dropout& argument) {
  const Dropout job = argument;
  const Words words;
  const auto low_key = hn::Set(words, static_cast<std::uint32_t>(job.key));
  const auto high_key = hn::Set(words, static_cast<std::uint32_t>(job.key >> 32U));
  const auto threshold = hn::Set(words, static_cast<std::uint32_t>(job.probability * 0x1p24F));
  const Vector gain = splat(job.probability < 1 ? 1 / (1 - job.probability) : 0);
  for (Index row = 0; row < job.rows; ++row) {
    for (Index c = 0; c < job.pitch; c += kLanes) {
      const auto element =
          hn::Iota(words, static_cast<std::uint32_t>((job.first_row + row) * job.channels + c));
      const auto draw = hn::ShiftRight<8>(scramble(hn::Xor(scramble(hn::Add(element, low_key)), high_key)));
      const Vector factor = hn::IfThenZeroElse(hn::RebindMask(kFloats, hn::Lt(draw, threshold)), gain);
      store(hn::Mul(load(job.x + row * job.pitch + c), factor), job.y + row * job.pitch + c);
    }
  }
}

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::kernels {
VEGA_DISPATCH(affine, Affine)
VEGA_DISPATCH(affine_gradient, AffineGradient)
VEGA_DISPATCH(add_moments, Moments)
VEGA_DISPATCH(norm_gradient, NormGradient)
VEGA_DISPATCH(dropout, Dropout)
}  // namespace vega::kernels
#endif
