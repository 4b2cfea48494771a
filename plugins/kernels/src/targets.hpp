// Chooses the Highway targets to compile. Include it before any Highway header.
#pragma once

// Leaves AVX-512, AVX2, SSE2, plain NEON and the portable fallback. The others add nothing to fp32
// arithmetic, or have vectors of unknown size, which cannot be kept in arrays.
#define HWY_DISABLED_TARGETS                                                                       \
  (HWY_AVX10_2 | HWY_AVX3_SPR | HWY_AVX3_ZEN4 | HWY_AVX3_DL | HWY_SSE4 | HWY_SSSE3 | HWY_ALL_SVE | \
   HWY_NEON_BF16 | HWY_NEON | HWY_RVV)

// Defines the public function `name`, which passes its argument to `simd::name` of the best target.
#define VEGA_DISPATCH(name, Argument)     \
  HWY_EXPORT_T(name##_table, simd::name); \
  void name(const Argument& argument) { HWY_DYNAMIC_DISPATCH_T(name##_table)(argument); }
