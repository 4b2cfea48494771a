#include "vega/kernels/copy.hpp"

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "copy.cpp"
#include <hwy/foreach_target.h>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

// Transposes up to a square of `kLanes` rows and columns, giving one whole vector for each column.
HWY_INLINE Vectors<kLanes> load_transposed(Rows<const float> from, Index rows, Index columns) {
  Vectors<kLanes> square;
  VEGA_UNROLL
  for (Index i = 0; i < kLanes; ++i) {
    square[i] = i < rows ? load_up_to(from.data + i * from.pitch, columns) : zero();
  }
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
  return square;
}

// Calls `visit(patch, image, top, left)` with the corner of each patch, which may lie in the padding.
template <class Job, class Visit>
HWY_INLINE void for_each_patch(const Job& job, Visit visit) {
  GridWalk at(job.first, job.output_height, job.output_width);
  for (Index i = 0; i < job.count; ++i, at.advance()) {
    visit(job.patches.data + i * job.patches.pitch, at.image, at.y * job.down.stride - job.down.padding,
          at.x * job.across.stride - job.across.padding);
  }
}

// Both may write up to a vector too much, which the next run overwrites.
HWY_INLINE void copy_run(const float* from, float* to, Index count) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) store(load(from + i), to + i);
  if (i < count) store(load_up_to(from + i, count - i), to + i);
}

HWY_INLINE void clear_run(float* to, Index count) {
  for (Index i = 0; i < count; i += kLanes) store(zero(), to + i);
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
      const auto square = load_transposed({job.from.data + row * job.from.pitch + column, job.from.pitch},
                                          job.rows - row, job.columns - column);
      VEGA_UNROLL
      for (Index i = 0; i < kLanes; ++i) {
        if (column + i >= job.columns) break;
        store_up_to(square[i], job.to.data + (column + i) * job.to.pitch + row, job.rows - row);
      }
    }
  }
}

void gather_patches(const GatherPatches& argument) {
  const GatherPatches job = argument;
  const Index run = job.across.size * job.channels;
  const bool contiguous = job.images.pitch == job.channels && job.across.dilation == 1;
  for_each_patch(job, [&](float* patch, Index image, Index top, Index left) HWY_ATTR {
    const bool one_run = contiguous && left >= 0 && left + job.across.size <= job.images.width;
    for (Index i = 0; i < job.down.size; ++i, patch += run) {
      const Index y = top + i * job.down.dilation;
      if (!inside(y, job.images.height)) {
        clear_run(patch, run);
      } else if (one_run) {
        copy_run(job.images.pixel(image, y, left), patch, run);
      } else {
        for (Index j = 0; j < job.across.size; ++j) {
          const Index x = left + j * job.across.dilation;
          if (inside(x, job.images.width)) {
            copy_run(job.images.pixel(image, y, x), patch + j * job.channels, job.channels);
          } else {
            clear_run(patch + j * job.channels, job.channels);
          }
        }
      }
    }
  });
}

void scatter_patches(const ScatterPatches& argument) {
  const ScatterPatches job = argument;
  for_each_patch(job, [&](const float* patch, Index image, Index top, Index left) HWY_ATTR {
    for (Index i = 0; i < job.down.size; ++i) {
      const Index y = top + i * job.down.dilation;
      for (Index j = 0; j < job.across.size; ++j, patch += job.channels) {
        const Index x = left + j * job.across.dilation;
        if (!inside(y, job.images.height) || !inside(x, job.images.width)) continue;
        float* pixel = job.images.pixel(image, y, x);
        for (Index c = 0; c < job.channels; c += kLanes) {
          store(hn::Add(load(pixel + c), load(patch + c)), pixel + c);
        }
      }
    }
  });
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
