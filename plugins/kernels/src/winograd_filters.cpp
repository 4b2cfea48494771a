#include "targets.hpp"
#include "vega/kernels/winograd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "winograd_filters.cpp"
#include <hwy/foreach_target.h>

#include "winograd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

// The points of row or column `index`, each times its scale in both directions.
template <std::size_t kPoints>
HWY_INLINE Vectors<kPoints> scale_line(std::array<Vector, kPoints> line, Index index) {
  VEGA_UNROLL
  for (std::size_t i = 0; i < kPoints; ++i)
    line[i] = hn::Mul(line[i], splat(kFilterScales<kPoints>[index] * kFilterScales<kPoints>[i]));
  return line;
}

template <Index kTile, Index kFilter>
struct TransformFilters {
  static constexpr Index kPoints = kTile + kFilter - 1;

  static HWY_NOINLINE void run(const ReadFilters job) {
    for (Index row = 0; row < job.rows; ++row) {
      for (Index column = 0; column < job.columns; column += kLanes) {
        const float* tap = job.first_taps.data + row * job.first_taps.pitch + column;
        const Index count = std::min(kLanes, job.columns - column);
        Grid<kPoints, kFilter> half;  // Indexed by column, then row.
        VEGA_UNROLL
        for (Index y = 0; y < kFilter; ++y) {
          Vectors<kFilter> taps;
          VEGA_UNROLL
          for (Index x = 0; x < kFilter; ++x, move_on(tap, job.tap_stride)) taps[x] = load_up_to(tap, count);
          set_column(half, y, evaluate<kPoints>(taps));
        }
        float* top = job.transformed.data + row * job.transformed.pitch + column;
        VEGA_UNROLL
        for (Index x = 0; x < kPoints; ++x, move_on(top, job.transformed.matrix_stride)) {
          float* to = top;
          store_points(scale_line(evaluate<kPoints>(half[x]), x), to,
                       kPoints * job.transformed.matrix_stride);
        }
      }
    }
  }
};

template <Index kTile, Index kFilter>
struct RestoreFilters {
  static constexpr Index kPoints = kTile + kFilter - 1;

  static HWY_NOINLINE void run(const WriteFilters job) {
    for (Index row = 0; row < job.rows; ++row) {
      for (Index column = 0; column < job.columns; column += kLanes) {
        const float* from = job.transformed.data + row * job.transformed.pitch + column;
        Grid<kFilter, kPoints> half;  // Indexed by column, then row.
        VEGA_UNROLL
        for (Index y = 0; y < kPoints; ++y) {
          set_column(
              half, y,
              collect<kFilter>(scale_line(load_points<kPoints>(from, job.transformed.matrix_stride), y)));
        }
        Grid<kFilter> taps;
        VEGA_UNROLL
        for (Index x = 0; x < kFilter; ++x) set_column(taps, x, collect<kFilter>(half[x]));

        float* to = job.first_taps.data + row * job.first_taps.pitch + column;
        const Index count = job.columns - column;
        for (const Vectors<kFilter>& line : taps) {
          for (const Vector tap : line) {
            store_up_to(job.accumulate ? hn::Add(tap, load_up_to(to, count)) : tap, to, count);
            move_on(to, job.tap_stride);
          }
        }
      }
    }
  }
};

}  // namespace

void transform_filters(const ReadFilters& job) { run_method<TransformFilters>(job); }
void restore_filters(const WriteFilters& job) { run_method<RestoreFilters>(job); }

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::kernels {
VEGA_DISPATCH(transform_filters, ReadFilters)
VEGA_DISPATCH(restore_filters, WriteFilters)
}  // namespace vega::kernels
#endif
