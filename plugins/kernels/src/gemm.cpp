#include "vega/kernels/gemm.hpp"

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm.cpp"
#include <hwy/foreach_target.h>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {
namespace {

constexpr Index kMaxVectors = kRegisters / 8;
constexpr Index kDepthBlock = 256;
constexpr Index kMostLinesAtOnce = 32;

// One matrix product, consumed from its first row to its last.
struct Cursor {
  const float* a;
  Index a_row_stride;
  Index a_depth_stride;
  const float* b;
  Index b_pitch;
  float* c;
  Index c_pitch;
  Index rows;
  Index depth;
  bool accumulate;
  const Epilogue* epilogue;
  Lookahead* lookahead;
  Index fetched_per_block;
};

HWY_INLINE void fetch(Lookahead& ahead, Index floats) {
  if (ahead.ranges.empty()) return;
  const std::span<const float> range = ahead.ranges.front();
  const Index end = std::min(ahead.position + floats, std::ssize(range));
  for (Index i = ahead.position; i < end; i += Lookahead::kLine) __builtin_prefetch(&range[i], 0, 2);
  ahead.position = end;
  if (end < std::ssize(range)) return;
  ahead.ranges = ahead.ranges.subspan(1);
  ahead.position = 0;
}

// The micro-kernel: a block of `c` stays in registers for the whole depth.
template <Index kRows, Index kVectors>
HWY_INLINE void multiply_block(const Cursor& at) {
  std::array<Vectors<kVectors>, kRows> sums;
  VEGA_UNROLL
  for (Index i = 0; i < kRows; ++i) sums[i] = filled<kVectors>(zero());
  const float* a = at.a;
  const float* b = at.b;
  Index remaining = at.depth;
  do {
    Vectors<kVectors> right;
    VEGA_UNROLL
    for (Index j = 0; j < kVectors; ++j) right[j] = load(b + j * kLanes);
    VEGA_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      const Vector left = splat(a[i * at.a_row_stride]);
      VEGA_UNROLL
      for (Index j = 0; j < kVectors; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
    }
    a += at.a_depth_stride;
    b += at.b_pitch;
  } while (--remaining > 0);
  if (at.accumulate) {
    const float* c = at.c;
    VEGA_UNROLL
    for (Index i = 0; i < kRows; ++i, move_on(c, at.c_pitch)) {
      VEGA_UNROLL
      for (Index j = 0; j < kVectors; ++j) sums[i][j] = hn::Add(sums[i][j], load(c + j * kLanes));
    }
  }
  if (at.epilogue != nullptr) {
    VEGA_UNROLL
    for (Index j = 0; j < kVectors; ++j) {
      const Finisher finisher(*at.epilogue, j * kLanes);
      float* c = at.c + j * kLanes;
      VEGA_UNROLL
      for (Index i = 0; i < kRows; ++i, move_on(c, at.c_pitch)) finisher.write(sums[i][j], c);
    }
    return;
  }
  float* c = at.c;
  VEGA_UNROLL
  for (Index i = 0; i < kRows; ++i, move_on(c, at.c_pitch)) {
    VEGA_UNROLL
    for (Index j = 0; j < kVectors; ++j) store(sums[i][j], c + j * kLanes);
  }
}

// Takes `kRows` rows at a time, and the rest in smaller blocks.
template <Index kRows, Index kVectors>
HWY_INLINE void multiply_rows(Cursor at) {
  for (; at.rows >= kRows; at.rows -= kRows) {
    if (at.lookahead != nullptr) fetch(*at.lookahead, at.fetched_per_block);
    multiply_block<kRows, kVectors>(at);
    at.a += kRows * at.a_row_stride;
    at.c += kRows * at.c_pitch;
  }
  if constexpr (kRows > 1) multiply_rows<(kRows > 4 ? 4 : kRows - 1), kVectors>(at);
}

template <Index kVectors>
HWY_NOINLINE void multiply_panel(const Product& p) {
  if constexpr (kVectors > 1) {
    if (p.columns <= (kVectors - 1) * kLanes) return multiply_panel<kVectors - 1>(p);
  }
  const Index row_stride = p.transpose_a ? 1 : p.a.pitch;
  const Index depth_stride = p.transpose_a ? p.a.pitch : 1;
  const Index depth_block =
      p.depth <= kDepthBlock ? p.depth : divide_up(p.depth, divide_up(p.depth, kDepthBlock));
  constexpr Index kRows = kVectors == kMaxVectors ? 6 : 8;
  const float pace = p.lookahead != nullptr ? p.lookahead->floats_per_product : 0;
  const auto wanted = static_cast<Index>(pace * static_cast<float>(kRows * kVectors * kLanes * depth_block));
  const Index fetched = std::min(round_up(wanted + 1, Lookahead::kLine), kMostLinesAtOnce * Lookahead::kLine);
  for (Index matrix = 0; matrix < p.count; ++matrix) {
    for (Index done = 0; done < p.depth; done += depth_block) {
      multiply_rows<kRows, kVectors>(
          {.a = p.a.data + matrix * p.a.matrix_stride + done * depth_stride,
           .a_row_stride = row_stride,
           .a_depth_stride = depth_stride,
           .b = p.b.data + matrix * p.b.matrix_stride + done * p.b.pitch,
           .b_pitch = p.b.pitch,
           .c = p.c.data + matrix * p.c.matrix_stride,
           .c_pitch = p.c.pitch,
           .rows = p.rows,
           .depth = std::min(depth_block, p.depth - done),
           .accumulate = p.accumulate || done > 0,
           .epilogue = p.epilogue.scale != nullptr && done + depth_block >= p.depth ? &p.epilogue : nullptr,
           .lookahead = p.lookahead,
           .fetched_per_block = fetched});
    }
  }
}

}  // namespace

void multiply(const Product& product) { multiply_panel<kMaxVectors>(product); }
Index panel_limit() { return kMaxVectors * kLanes; }

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::kernels {

VEGA_DISPATCH(multiply, Product)

HWY_EXPORT_T(panel_limit_table, simd::panel_limit);
Index max_panel_width() { return HWY_DYNAMIC_DISPATCH_T(panel_limit_table)(); }

}  // namespace vega::kernels
#endif
