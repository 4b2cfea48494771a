#include "targets.hpp"
#include "vega/kernels/winograd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "winograd_tiles.cpp"
#include <hwy/foreach_target.h>

#include "winograd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

// Reads squares of `kSize`, `kTile` apart, and transforms them to `kPoints` by `kPoints`: patches if the two
// sizes are equal, otherwise tiles.
template <Index kTile, Index kSize, Index kPoints>
struct ReadSquares {
  static HWY_INLINE Vectors<kPoints> transform(const Vectors<kSize>& line) {
    if constexpr (kSize == kPoints) {
      return interpolate(line);
    } else {
      return evaluate<kPoints>(line);
    }
  }

  static HWY_NOINLINE void run(const ReadTiles job) {
    GridWalk at(job.first, job.tiles_down, job.tiles_across);
    for (Index tile = 0; tile < job.count; ++tile, at.advance()) {
      const Index top = at.y * kTile - job.padding_top;
      const Index left = at.x * kTile - job.padding_left;
      std::array<const float*, kSize> rows;
      VEGA_UNROLL
      for (Index y = 0; y < kSize; ++y) {
        rows[y] = inside(top + y, job.images.height) ? job.images.pixel(at.image, top + y, left) : job.zeros;
      }
      for (Index c = 0; c < job.channels; c += kLanes) {
        Grid<kPoints, kSize> half;
        Index offset = c;
        VEGA_UNROLL
        for (Index x = 0; x < kSize; ++x, move_on(offset, job.images.pitch)) {
          Vectors<kSize> column;
          const bool present = inside(left + x, job.images.width);
          VEGA_UNROLL
          for (Index y = 0; y < kSize; ++y) column[y] = present ? load(rows[y] + offset) : zero();
          set_column(half, x, transform(column));
        }
        float* to = job.transformed.data + tile * job.transformed.pitch + c;
        VEGA_UNROLL
        for (Index y = 0; y < kPoints; ++y)
          store_points(transform(half[y]), to, job.transformed.matrix_stride);
      }
    }
  }
};

template <Index kTile, Index kFilter>
using TransformPatches = ReadSquares<kTile, kTile + kFilter - 1, kTile + kFilter - 1>;
template <Index kTile, Index kFilter>
using TransformTiles = ReadSquares<kTile, kTile, kTile + kFilter - 1>;

template <Index kTile, Index kFilter>
struct RestoreTiles {
  static constexpr Index kPoints = kTile + kFilter - 1;

  // Calls `write(value, y, x, pixel)` for each pixel of the tile.
  template <class Write>
  static HWY_INLINE void restore(const WriteTiles& job, const float* from, float* to, Write write) {
    Grid<kTile, kPoints> half;  // Indexed by column, then row.
    VEGA_UNROLL
    for (Index y = 0; y < kPoints; ++y) {
      set_column(half, y, collect<kTile>(load_points<kPoints>(from, job.transformed.matrix_stride)));
    }
    VEGA_UNROLL
    for (Index x = 0; x < kTile; ++x, move_on(to, job.images.pitch)) {
      const Vectors<kTile> column = collect<kTile>(half[x]);
      float* pixel = to;
      VEGA_UNROLL
      for (Index y = 0; y < kTile; ++y, move_on(pixel, job.images.width * job.images.pitch))
        write(column[y], y, x, pixel);
    }
  }

  static HWY_NOINLINE void run(const WriteTiles job) {
    GridWalk at(job.first, job.tiles_down, job.tiles_across);
    for (Index tile = 0; tile < job.count; ++tile, at.advance()) {
      const Index height = job.images.height - at.y * kTile;
      const Index width = job.images.width - at.x * kTile;
      const float* from = job.transformed.data + tile * job.transformed.pitch;
      float* corner = job.images.pixel(at.image, at.y * kTile, at.x * kTile);
      for (Index c = 0; c < job.channels; c += kLanes) {
        if (job.epilogue.scale != nullptr) {
          const Finisher finisher(job.epilogue, c);
          restore(job, from + c, corner + c, [&](Vector value, Index y, Index x, float* pixel) HWY_ATTR {
            if (y < height && x < width) finisher.write(value, pixel);
          });
        } else {
          restore(job, from + c, corner + c, [&](Vector value, Index y, Index x, float* pixel) HWY_ATTR {
            HWY_ALIGN std::array<float, kLanes> discarded;
            store(value, y < height && x < width ? pixel : discarded.data());
          });
        }
      }
    }
  }
};

}  // namespace

void transform_patches(const ReadTiles& job) { run_method<TransformPatches>(job); }
void transform_tiles(const ReadTiles& job) { run_method<TransformTiles>(job); }
void restore_tiles(const WriteTiles& job) { run_method<RestoreTiles>(job); }

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::kernels {
VEGA_DISPATCH(transform_patches, ReadTiles)
VEGA_DISPATCH(transform_tiles, ReadTiles)
VEGA_DISPATCH(restore_tiles, WriteTiles)
}  // namespace vega::kernels
#endif
