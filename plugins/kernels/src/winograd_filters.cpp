#include "targets.hpp"
#include "vega/kernels/copy.hpp"
#include "vega/kernels/winograd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "winograd_filters.cpp"
#include <hwy/foreach_target.h>

#include "winograd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

template <std::size_t kPoints>
HWY_INLINE Vectors<kPoints> scale_row(std::array<Vector, kPoints> row, Index y) {
  VEGA_UNROLL
  for (std::size_t x = 0; x < kPoints; ++x) {
    row[x] = hn::Mul(row[x], splat(filter_scale<kPoints>(y) * filter_scale<kPoints>(x)));
  }
  return row;
}

// One vector of filters, of which `count` are present.
template <Index kPoints, Index kFilter>
HWY_INLINE void transform_filter(const float* taps, Index tap_stride, Index count, float* to, Index stride) {
  Grid<kPoints, kFilter> half;
  VEGA_UNROLL
  for (Index x = 0; x < kFilter; ++x) {
    Vectors<kFilter> column;
    VEGA_UNROLL
    for (Index y = 0; y < kFilter; ++y) column[y] = load_up_to(taps + (y * kFilter + x) * tap_stride, count);
    set_column(half, x, evaluate<kPoints>(column));
  }
  VEGA_UNROLL
  for (Index y = 0; y < kPoints; ++y) store_points(scale_row(evaluate<kPoints>(half[y]), y), to, stride);
}

template <Index kTile, Index kFilter>
struct TransformFilters {
  static constexpr Index kTaps = kFilter * kFilter;

  static HWY_NOINLINE void run(const ReadFilters job) {
    HWY_ALIGN std::array<float, kTaps * kLanes * kLanes> squares{};  // By tap, input and output.
    for (Index input = 0; input < job.inputs; input += kLanes) {
      const Index inputs = std::min(kLanes, job.inputs - input);
      for (Index output = 0; output < job.outputs; output += kLanes) {
        for (Index tap = 0; tap < kTaps; ++tap) {
          kernels::transpose({.from = {job.weights + (output * kTaps + tap) * job.tap_stride + input,
                                       kTaps * job.tap_stride},
                              .to = {&squares[tap * kLanes * kLanes], kLanes},
                              .rows = std::min(kLanes, job.outputs - output),
                              .columns = inputs});
        }
        for (Index i = 0; i < inputs; ++i) {
          transform_filter<kTile + kFilter - 1, kFilter>(
              &squares[i * kLanes], kLanes * kLanes, kLanes,
              job.transformed.data + (input + i) * job.transformed.pitch + output,
              job.transformed.matrix_stride);
        }
      }
    }
  }
};

template <Index kTile, Index kFilter>
struct TransformTurnedFilters {
  static HWY_NOINLINE void run(const ReadFilters job) {
    for (Index output = 0; output < job.outputs; ++output) {
      const float* last_tap = job.weights + ((output + 1) * kFilter * kFilter - 1) * job.tap_stride;
      for (Index input = 0; input < job.inputs; input += kLanes) {
        transform_filter<kTile + kFilter - 1, kFilter>(
            last_tap + input, -job.tap_stride, job.inputs - input,
            job.transformed.data + output * job.transformed.pitch + input, job.transformed.matrix_stride);
      }
    }
  }
};

template <Index kTile, Index kFilter>
struct RestoreTurnedFilters {
  static constexpr Index kPoints = kTile + kFilter - 1;

  static HWY_NOINLINE void run(const WriteFilters job) {
    for (Index output = 0; output < job.outputs; ++output) {
      float* last_tap = job.weights + ((output + 1) * kFilter * kFilter - 1) * job.tap_stride;
      for (Index input = 0; input < job.inputs; input += kLanes) {
        const float* from = job.transformed.data + output * job.transformed.pitch + input;
        Grid<kFilter, kPoints> half;  // Indexed by column, then row.
        VEGA_UNROLL
        for (Index y = 0; y < kPoints; ++y) {
          const Vectors<kPoints> row = load_points<kPoints>(from, job.transformed.matrix_stride);
          set_column(half, y, collect<kFilter>(scale_row(row, y)));
        }
        const Index count = job.inputs - input;
        VEGA_UNROLL
        for (Index x = 0; x < kFilter; ++x) {
          const Vectors<kFilter> column = collect<kFilter>(half[x]);
          VEGA_UNROLL
          for (Index y = 0; y < kFilter; ++y) {
            float* tap = last_tap - (y * kFilter + x) * job.tap_stride + input;
            store_up_to(job.accumulate ? hn::Add(column[y], load_up_to(tap, count)) : column[y], tap, count);
          }
        }
      }
    }
  }
};

}  // namespace

void transform_filters(const ReadFilters& job) { run_method<TransformFilters>(job); }
void transform_turned_filters(const ReadFilters& job) { run_method<TransformTurnedFilters>(job); }
void restore_turned_filters(const WriteFilters& job) { run_method<RestoreTurnedFilters>(job); }

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::kernels {
VEGA_DISPATCH(transform_filters, ReadFilters)
VEGA_DISPATCH(transform_turned_filters, ReadFilters)
VEGA_DISPATCH(restore_turned_filters, WriteFilters)
}  // namespace vega::kernels
#endif
