#include "vega/kernels/copy.hpp"

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "copy.cpp"
#include <hwy/foreach_target.h>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

// Up to `kLanes` rows and columns. Given constants, it has no branches.
HWY_INLINE void transpose_square(Rows<const float> from, Rows<float> to, Index rows, Index columns) {
  Vectors<kLanes> square;
  VEGA_UNROLL
  for (Index i = 0; i < kLanes; ++i, move_on(from.data, from.pitch))
    square[i] = i < rows ? load_up_to(from.data, columns) : zero();
#if HWY_TARGET != HWY_SCALAR
  VEGA_UNROLL
  for (Index round = 1; round < kLanes; round *= 2) {
    Vectors<kLanes> mixed;
    VEGA_UNROLL
    for (Index i = 0; i < kLanes / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(kFloats, square[i], square[i + kLanes / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, square[i], square[i + kLanes / 2]);
    }
    square = mixed;
  }
#endif
  VEGA_UNROLL
  for (Index i = 0; i < kLanes; ++i, move_on(to.data, to.pitch)) {
    if (i < columns) store_up_to(square[i], to.data, rows);
  }
}

// Writes up to a vector too much to each row, which the next part of the patch overwrites.
HWY_INLINE void copy_spilling(Rows<const float> from, Rows<float> to, Index rows, Index columns) {
  const Index whole = columns / kLanes * kLanes;
  for (Index row = 0; row < rows && whole > 0; ++row) {
    for (Index i = 0; i < whole; i += kLanes)
      store(load(from.data + row * from.pitch + i), to.data + row * to.pitch + i);
  }
  for (Index row = 0; row < rows && whole < columns; ++row) {
    store(load_up_to(from.data + row * from.pitch + whole, columns - whole),
          to.data + row * to.pitch + whole);
  }
}

HWY_INLINE void clear_spilling(Rows<float> to, Index rows, Index columns) {
  for (Index row = 0; row < rows; ++row) {
    for (Index i = 0; i < columns; i += kLanes) store(zero(), to.data + row * to.pitch + i);
  }
}

// Calls `covered(pixels, patches, rows, columns)` and `padded(patches, rows, columns)` for the parts of the
// patches in and outside the images, in the order of the filter's taps. A call serves one tap of many patches
// of an output row, or a whole row of taps where their pixels adjoin.
template <class Pixel, class Patch, class Covered, class Padded>
HWY_INLINE void for_each_part(const Patches<Pixel, Patch>& job, Covered covered, Padded padded) {
  const Slide across = job.across;
  const Index row_size = across.size * job.channels;
  const bool adjoining = job.images.pitch == job.channels && across.dilation == 1;
  // The output columns whose patches need no padding at the sides.
  const Index inner_begin = divide_up(across.padding, across.stride);
  const Index inner_end = (job.images.width + across.padding - across.span() + across.stride) / across.stride;

  GridWalk at(job.first, job.output_height, job.output_width);
  for (Index done = 0; done < job.count; at.advance()) {
    const Index begin = at.x;
    const Index end = std::min(job.output_width, begin + job.count - done);
    const Index low = std::clamp(inner_begin, begin, end);
    const Index high = std::clamp(inner_end, low, end);
    for (Index i = 0; i < job.down.size; ++i) {
      const Index y = at.y * job.down.stride - job.down.padding + i * job.down.dilation;
      const auto source = [&](Index x, Index tap) {
        return x * across.stride - across.padding + tap * across.dilation;
      };
      const auto pixels = [&](Index x, Index tap) {
        return Rows<Pixel>{job.images.pixel(at.image, y, source(x, tap)), across.stride * job.images.pitch};
      };
      const auto patches = [&](Index x, Index tap) {
        const Index pitch = job.patches.pitch;
        return Rows<Patch>{job.patches.data + (done + x - begin) * pitch + i * row_size + tap * job.channels,
                           pitch};
      };
      if (!inside(y, job.images.height)) {
        padded(patches(begin, 0), end - begin, row_size);
        continue;
      }
      for (Index tap = 0; tap < (adjoining ? 1 : across.size) && low < high; ++tap) {
        covered(pixels(low, tap), patches(low, tap), high - low, adjoining ? row_size : job.channels);
      }
      for (Index x = begin == low ? high : begin; x < end; x = x + 1 == low ? high : x + 1) {
        for (Index tap = 0; tap < across.size; ++tap) {
          if (inside(source(x, tap), job.images.width)) {
            covered(pixels(x, tap), patches(x, tap), 1, job.channels);
          } else {
            padded(patches(x, tap), 1, job.channels);
          }
        }
      }
    }
    done += end - begin;
    at.x = end - 1;
  }
}

}  // namespace

void copy_rows(const Copy& argument) {
  const Copy job = argument;
  for (Index row = 0; row < job.rows; ++row) {
    const float* from = job.from.data + row * job.from.pitch;
    float* to = job.to.data + row * job.to.pitch;
    for (Index i = 0; i < job.columns; i += kLanes) {
      store_up_to(load_up_to(from + i, job.columns - i), to + i, job.columns - i);
    }
  }
}

void add_rows(const Copy& argument) {
  const Copy job = argument;
  for (Index row = 0; row < job.rows; ++row) {
    const float* from = job.from.data + row * job.from.pitch;
    float* to = job.to.data + row * job.to.pitch;
    for (Index i = 0; i < job.columns; i += kLanes) {
      const Index rest = job.columns - i;
      store_up_to(hn::Add(load_up_to(from + i, rest), load_up_to(to + i, rest)), to + i, rest);
    }
  }
}

void transpose(const Copy& argument) {
  const Copy job = argument;
  for (Index row = 0; row < job.rows; row += kLanes) {
    for (Index column = 0; column < job.columns; column += kLanes) {
      const Rows<const float> from{job.from.data + row * job.from.pitch + column, job.from.pitch};
      const Rows<float> to{job.to.data + column * job.to.pitch + row, job.to.pitch};
      if (row + kLanes <= job.rows && column + kLanes <= job.columns) {
        transpose_square(from, to, kLanes, kLanes);
      } else {
        transpose_square(from, to, job.rows - row, job.columns - column);
      }
    }
  }
}

void gather_patches(const GatherPatches& argument) {
  for_each_part(
      GatherPatches(argument),
      [](Rows<const float> from, Rows<float> to, Index rows, Index columns)
          HWY_ATTR { copy_spilling(from, to, rows, columns); },
      [](Rows<float> to, Index rows, Index columns) HWY_ATTR { clear_spilling(to, rows, columns); });
}

void scatter_patches(const ScatterPatches& argument) {
  const auto add = [](Rows<float> to, Rows<const float> from, Index rows, Index columns) HWY_ATTR {
    for (Index row = 0; row < rows; ++row, to.data += to.pitch, from.data += from.pitch) {
      for (Index i = 0; i < columns; i += kLanes)
        store(hn::Add(load(to.data + i), load(from.data + i)), to.data + i);
    }
  };
  for_each_part(ScatterPatches(argument), add, [](Rows<const float>, Index, Index) {});
}

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::kernels {
VEGA_DISPATCH(copy_rows, Copy)
VEGA_DISPATCH(add_rows, Copy)
VEGA_DISPATCH(transpose, Copy)
VEGA_DISPATCH(gather_patches, GatherPatches)
VEGA_DISPATCH(scatter_patches, ScatterPatches)
}  // namespace vega::kernels
#endif
