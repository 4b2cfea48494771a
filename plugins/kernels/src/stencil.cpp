#include "vega/kernels/stencil.hpp"

#include <limits>
#include <span>

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stencil.cpp"
#include <hwy/foreach_target.h>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

using Taps = std::span<const Stencil::Tap>;

// Several sites of one group, which are worked on together.
template <Index kSites>
struct Block {
  std::array<const float*, kSites> sources;
  std::array<Index, kSites> targets;

  HWY_INLINE void write(const Vectors<kSites>& values, float* to) const {
    VEGA_UNROLL
    for (Index i = 0; i < kSites; ++i) store(values[i], to + targets[i]);
  }
};

struct Depthwise {
  template <Index kSites>
  static HWY_INLINE void run(const StencilJob& job, Taps taps, const Block<kSites>& block, Index pitch,
                             Index c) {
    auto sums = filled<kSites>(zero());
    for (const Stencil::Tap& tap : taps) {
      const Vector weight = load(job.filters + tap.index * pitch + c);
      VEGA_UNROLL
      for (Index i = 0; i < kSites; ++i)
        sums[i] = hn::MulAdd(weight, load(block.sources[i] + tap.offset + c), sums[i]);
    }
    if (job.epilogue.scale == nullptr) return block.write(sums, job.target + c);
    const Finisher finisher(job.epilogue, c);
    VEGA_UNROLL
    for (Index i = 0; i < kSites; ++i) finisher.write(sums[i], job.target + block.targets[i] + c);
  }
};

struct DepthwiseBackward {
  template <Index kSites>
  static HWY_INLINE void run(const StencilJob& job, Taps taps, const Block<kSites>& block, Index pitch,
                             Index c) {
    auto sums = filled<kSites>(zero());
    Vectors<kSites> inputs;
    VEGA_UNROLL
    for (Index i = 0; i < kSites; ++i) inputs[i] = load(job.input + block.targets[i] + c);
    for (const Stencil::Tap& tap : taps) {
      const Index filter = tap.index * pitch + c;
      const Vector weight = load(job.filters + filter);
      auto products = filled<2>(zero());
      VEGA_UNROLL
      for (Index i = 0; i < kSites; ++i) {
        const Vector gradient = load(block.sources[i] + tap.offset + c);
        sums[i] = hn::MulAdd(weight, gradient, sums[i]);
        products[i % 2] = hn::MulAdd(inputs[i], gradient, products[i % 2]);
      }
      float* total = job.filter_gradients + filter;
      store(hn::Add(load(total), hn::Add(products[0], products[1])), total);
    }
    block.write(sums, job.target + c);
  }
};

struct Average {
  template <Index kSites>
  static HWY_INLINE void run(const StencilJob& job, Taps taps, const Block<kSites>& block, Index /*pitch*/,
                             Index c) {
    auto sums = filled<kSites>(zero());
    for (const Stencil::Tap& tap : taps) {
      VEGA_UNROLL
      for (Index i = 0; i < kSites; ++i) {
        sums[i] = hn::MulAdd(splat(tap.weight), load(block.sources[i] + tap.offset + c), sums[i]);
      }
    }
    block.write(sums, job.target + c);
  }
};

// As in PyTorch, the first of equal values wins, and NaN beats everything.
struct Maximum {
  template <Index kSites>
  static HWY_INLINE void run(const StencilJob& job, Taps taps, const Block<kSites>& block, Index /*pitch*/,
                             Index c) {
    auto best = filled<kSites>(splat(-std::numeric_limits<float>::infinity()));
    auto winners = filled<kSites>(splat(taps.empty() ? 0 : static_cast<float>(taps[0].index)));
    for (const Stencil::Tap& tap : taps) {
      const Vector index = splat(static_cast<float>(tap.index));
      VEGA_UNROLL
      for (Index i = 0; i < kSites; ++i) {
        const Vector value = load(block.sources[i] + tap.offset + c);
        const auto wins = hn::Or(hn::Gt(value, best[i]), hn::IsNaN(value));
        best[i] = hn::IfThenElse(wins, value, best[i]);
        winners[i] = hn::IfThenElse(wins, index, winners[i]);
      }
    }
    block.write(best, job.target + c);
    if (job.winners != nullptr) block.write(winners, job.winners + c);
  }
};

struct MaximumBackward {
  template <Index kSites>
  static HWY_INLINE void run(const StencilJob& job, Taps taps, const Block<kSites>& block, Index /*pitch*/,
                             Index c) {
    auto sums = filled<kSites>(zero());
    for (const Stencil::Tap& tap : taps) {
      const Vector index = splat(static_cast<float>(tap.index));
      VEGA_UNROLL
      for (Index i = 0; i < kSites; ++i) {
        const float* gradient = block.sources[i] + tap.offset + c;
        const auto won = hn::Eq(load(job.winners + (gradient - job.source)), index);
        sums[i] = hn::MaskedAddOr(sums[i], won, sums[i], load(gradient));
      }
    }
    block.write(sums, job.target + c);
  }
};

// Takes a group's sites, in all images, `kSites` at a time, and the rest in smaller blocks.
template <class Kernel, Index kSites>
HWY_INLINE void run_group(const StencilJob& job, const Stencil::Group& group, GridWalk at, Index remaining) {
  const Stencil& stencil = *job.stencil;
  const Index pitch = stencil.pitch;
  const Taps taps = group.taps;
  for (; remaining >= kSites; remaining -= kSites) {
    Block<kSites> block;
    VEGA_UNROLL
    for (Index i = 0; i < kSites; ++i, at.advance()) {
      block.sources[i] = job.source + at.image * stencil.source_size + group.sites[at.x].source;
      block.targets[i] = at.image * stencil.target_size + group.sites[at.x].target;
    }
    for (Index c = 0; c < pitch; c += kLanes) Kernel::template run<kSites>(job, taps, block, pitch, c);
  }
  if constexpr (kSites > 1) run_group<Kernel, kSites / 2>(job, group, at, remaining);
}

template <class Kernel, Index kSites>
HWY_NOINLINE void run_groups(const StencilJob job) {
  for (const Stencil::Group& group : job.stencil->groups) {
    const Index sites = std::ssize(group.sites);
    run_group<Kernel, kSites>(job, group, GridWalk(0, 1, sites), sites * job.images);
  }
}

}  // namespace

void convolve_depthwise(const StencilJob& job) { run_groups<Depthwise, 8>(job); }
void convolve_depthwise_backward(const StencilJob& job) {
  run_groups<DepthwiseBackward, kRegisters / 4>(job);
}
void average_pool(const StencilJob& job) { run_groups<Average, 4>(job); }
void max_pool(const StencilJob& job) { run_groups<Maximum, 4>(job); }
void max_pool_backward(const StencilJob& job) { run_groups<MaximumBackward, 4>(job); }

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::kernels {
VEGA_DISPATCH(convolve_depthwise, StencilJob)
VEGA_DISPATCH(convolve_depthwise_backward, StencilJob)
VEGA_DISPATCH(average_pool, StencilJob)
VEGA_DISPATCH(max_pool, StencilJob)
VEGA_DISPATCH(max_pool_backward, StencilJob)
}  // namespace vega::kernels
#endif
