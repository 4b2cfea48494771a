// Winograd's one-dimensional transforms. Four points are 0, 1, -1 and infinity; six add 2 and -2.
#if defined(VEGA_KERNELS_WINOGRAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VEGA_KERNELS_WINOGRAD_INL
#undef VEGA_KERNELS_WINOGRAD_INL
#else
#define VEGA_KERNELS_WINOGRAD_INL
#endif

#include "vectors-inl.hpp"
#include "vega/kernels/winograd.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {

HWY_INLINE Vector add_times(Vector base, float factor, Vector value) {
  return hn::MulAdd(splat(factor), value, base);
}
HWY_INLINE Vector subtract_times(Vector base, float factor, Vector value) {
  return hn::NegMulAdd(splat(factor), value, base);
}

/// B'.
HWY_INLINE Vectors<4> interpolate(const Vectors<4>& d) {
  return {hn::Sub(d[2], d[0]), hn::Add(d[2], d[1]), hn::Sub(d[2], d[1]), hn::Sub(d[3], d[1])};
}

HWY_INLINE Vectors<6> interpolate(const Vectors<6>& d) {
  const Vector even_one = subtract_times(d[4], 4, d[2]);
  const Vector odd_one = subtract_times(d[3], 4, d[1]);
  const Vector even_two = hn::Sub(d[4], d[2]);
  const Vector odd_two = hn::Sub(d[3], d[1]);
  return {add_times(even_two, 4, hn::Sub(d[0], d[2])),
          hn::Add(even_one, odd_one),
          hn::Sub(even_one, odd_one),
          add_times(even_two, 2, odd_two),
          subtract_times(even_two, 2, odd_two),
          subtract_times(hn::Sub(d[5], d[3]), 4, odd_two)};
}

/// A, and G but for its scale: the values of the polynomial with coefficients `c` at the points.
template <Index kPoints, std::size_t kTerms>
HWY_INLINE Vectors<kPoints> evaluate(const std::array<Vector, kTerms>& c) {
  Vectors<kPoints> values;
  values[0] = c[0];
  values[kPoints - 1] = c[kTerms - 1];
  Vectors<2> at_one = {c[0], c[1]};  // The even and the odd terms.
  Vectors<2> at_two = at_one;
  VEGA_UNROLL
  for (std::size_t i = 2; i < kTerms; ++i) {
    at_one[i % 2] = hn::Add(at_one[i % 2], c[i]);
    at_two[i % 2] = add_times(at_two[i % 2], static_cast<float>(1U << (i - i % 2)), c[i]);
  }
  values[1] = hn::Add(at_one[0], at_one[1]);
  values[2] = hn::Sub(at_one[0], at_one[1]);
  if constexpr (kPoints == 6) {
    values[3] = add_times(at_two[0], 2, at_two[1]);
    values[4] = subtract_times(at_two[0], 2, at_two[1]);
  }
  return values;
}

/// The transpose of `evaluate`.
template <Index kTerms, std::size_t kPoints>
HWY_INLINE Vectors<kTerms> collect(const std::array<Vector, kPoints>& m) {
  const Vectors<2> at_one = {hn::Add(m[1], m[2]), hn::Sub(m[1], m[2])};
  Vectors<kTerms> terms;
  VEGA_UNROLL
  for (Index i = 0; i < kTerms; ++i) terms[i] = at_one[i % 2];
  if constexpr (kPoints == 6) {
    const Vectors<2> at_two = {hn::Add(m[3], m[4]), hn::Sub(m[3], m[4])};
    terms[0] = hn::Add(terms[0], at_two[0]);
    VEGA_UNROLL
    for (Index i = 1; i < kTerms; ++i)
      terms[i] = add_times(terms[i], static_cast<float>(1 << i), at_two[i % 2]);
  }
  terms[0] = hn::Add(terms[0], m[0]);
  terms[kTerms - 1] = hn::Add(terms[kTerms - 1], m[kPoints - 1]);
  return terms;
}

/// What G multiplies each point's value by.
template <Index kPoints>
constexpr float filter_scale(Index point) {
  if constexpr (kPoints == 4) {
    return std::array{-1.0F, 0.5F, 0.5F, 1.0F}[point];
  } else {
    return std::array{1.0F / 4, -1.0F / 6, -1.0F / 6, 1.0F / 24, 1.0F / 24, 1.0F}[point];
  }
}

template <Index kRows, Index kColumns = kRows>
using Grid = std::array<Vectors<kColumns>, kRows>;

template <std::size_t kRows, std::size_t kColumns>
HWY_INLINE void set_column(std::array<std::array<Vector, kColumns>, kRows>& grid, Index x,
                           const std::array<Vector, kRows>& column) {
  VEGA_UNROLL
  for (std::size_t y = 0; y < kRows; ++y) grid[y][x] = column[y];
}

/// Hides the result from the optimizer, which would otherwise work out dozens of addresses in advance and
/// keep them all on the stack.
template <class T>
HWY_INLINE void advance(T& position, Index stride) {
  position += stride;
  asm volatile("" : "+r"(position));
}

/// Reads `kCount` vectors that lie `stride` apart, and moves `from` past them.
template <Index kCount>
HWY_INLINE Vectors<kCount> load_points(const float*& from, Index stride) {
  Vectors<kCount> points;
  VEGA_UNROLL
  for (Index i = 0; i < kCount; ++i, advance(from, stride)) points[i] = load(from);
  return points;
}

template <std::size_t kCount>
HWY_INLINE void store_points(const std::array<Vector, kCount>& points, float*& to, Index stride) {
  VEGA_UNROLL
  for (std::size_t i = 0; i < kCount; ++i, advance(to, stride)) store(points[i], to);
}

/// Calls `Kernel<tile, filter>::run(job)` for the job's method.
template <template <Index, Index> class Kernel, class Job>
HWY_INLINE void run_method(const Job& job) {
  if (job.method.tile == 4) {
    Kernel<4, 3>::run(job);
  } else if (job.method.filter == 3) {
    Kernel<2, 3>::run(job);
  } else {
    Kernel<2, 5>::run(job);
  }
}

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#endif
