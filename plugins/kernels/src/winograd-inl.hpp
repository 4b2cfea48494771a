// Winograd's one-dimensional transforms. Four points are 0, 1, -1 and infinity; six add 2 and -2,
// and eight add 1/2 and -1/2.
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

/// The positive one of each pair of points.
constexpr float pair_point(Index pair) { return std::array{1.0F, 2.0F, 0.5F}[pair]; }

HWY_INLINE constexpr float power(float base, Index exponent) {
  float result = 1;
  VEGA_UNROLL
  for (Index i = 0; i < exponent; ++i) result *= base;
  return result;
}

// The factors are constants once the loops have unrolled, and many cores add on pipes of their own.
HWY_INLINE Vector add_times(Vector base, float factor, Vector value) {
  return factor == 1 ? hn::Add(base, value) : hn::MulAdd(splat(factor), value, base);
}
HWY_INLINE Vector subtract_times(Vector base, float factor, Vector value) {
  return factor == 1 ? hn::Sub(base, value) : hn::NegMulAdd(splat(factor), value, base);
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

HWY_INLINE Vectors<8> interpolate(const Vectors<8>& d) {
  Vectors<8> values;
  values[0] = add_times(hn::Sub(d[6], d[0]), 5.25F, hn::Sub(d[2], d[4]));
  values[7] = add_times(hn::Sub(d[7], d[1]), 5.25F, hn::Sub(d[3], d[5]));
  VEGA_UNROLL
  for (Index pair = 0; pair < 3; ++pair) {
    const float a = power(pair_point((pair + 1) % 3), 2);
    const float b = power(pair_point((pair + 2) % 3), 2);
    const Vector even = add_times(subtract_times(d[6], a + b, d[4]), a * b, d[2]);
    const Vector odd = add_times(subtract_times(d[5], a + b, d[3]), a * b, d[1]);
    values[2 * pair + 1] = add_times(even, pair_point(pair), odd);
    values[2 * pair + 2] = subtract_times(even, pair_point(pair), odd);
  }
  return values;
}

/// A, and G but for its scale: the values of the polynomial with coefficients `c` at the points.
template <Index kPoints, std::size_t kTerms>
HWY_INLINE Vectors<kPoints> evaluate(const std::array<Vector, kTerms>& c) {
  Vectors<kPoints> values;
  values[0] = c[0];
  values[kPoints - 1] = c[kTerms - 1];
  VEGA_UNROLL
  for (Index pair = 0; pair < kPoints / 2 - 1; ++pair) {
    Vectors<2> parts = {c[0], c[1]};  // The even and the odd terms.
    VEGA_UNROLL
    for (Index i = 2; i < Index{kTerms}; ++i)
      parts[i % 2] = add_times(parts[i % 2], power(pair_point(pair), i - i % 2), c[i]);
    values[2 * pair + 1] = add_times(parts[0], pair_point(pair), parts[1]);
    values[2 * pair + 2] = subtract_times(parts[0], pair_point(pair), parts[1]);
  }
  return values;
}

/// The transpose of `evaluate`.
template <Index kTerms, std::size_t kPoints>
HWY_INLINE Vectors<kTerms> collect(const std::array<Vector, kPoints>& m) {
  Vectors<kTerms> terms;
  VEGA_UNROLL
  for (Index pair = 0; pair < Index{kPoints} / 2 - 1; ++pair) {
    const Vectors<2> parts = {hn::Add(m[2 * pair + 1], m[2 * pair + 2]),
                              hn::Sub(m[2 * pair + 1], m[2 * pair + 2])};
    VEGA_UNROLL
    for (Index i = 0; i < kTerms; ++i)
      terms[i] = pair == 0 ? parts[i % 2] : add_times(terms[i], power(pair_point(pair), i), parts[i % 2]);
  }
  terms[0] = hn::Add(terms[0], m[0]);
  terms[kTerms - 1] = hn::Add(terms[kTerms - 1], m[kPoints - 1]);
  return terms;
}

/// What G multiplies each point's value by: one over the product of its distances to the other finite points.
template <Index kPoints>
inline constexpr std::array<float, kPoints> kFilterScales = [] {
  const auto point = [](Index i) {
    return i == 0 ? 0 : pair_point((i - 1) / 2) * (i % 2 == 1 ? 1.0F : -1.0F);
  };
  std::array<float, kPoints> scales{};
  for (Index i = 0; i < kPoints; ++i) {
    float product = 1;
    for (Index j = 0; j < kPoints - 1 && i < kPoints - 1; ++j) product *= j == i ? 1 : point(i) - point(j);
    scales[i] = 1 / product;
  }
  return scales;
}();

template <Index kRows, Index kColumns = kRows>
using Grid = std::array<Vectors<kColumns>, kRows>;

template <std::size_t kRows, std::size_t kColumns>
HWY_INLINE void set_column(std::array<std::array<Vector, kColumns>, kRows>& grid, Index x,
                           const std::array<Vector, kRows>& column) {
  VEGA_UNROLL
  for (std::size_t y = 0; y < kRows; ++y) grid[y][x] = column[y];
}

/// Reads `kCount` vectors that lie `stride` apart, and moves `from` past them.
template <Index kCount>
HWY_INLINE Vectors<kCount> load_points(const float*& from, Index stride) {
  Vectors<kCount> points;
  VEGA_UNROLL
  for (Index i = 0; i < kCount; ++i, move_on(from, stride)) points[i] = load(from);
  return points;
}

template <std::size_t kCount>
HWY_INLINE void store_points(const std::array<Vector, kCount>& points, float*& to, Index stride) {
  VEGA_UNROLL
  for (std::size_t i = 0; i < kCount; ++i, move_on(to, stride)) store(points[i], to);
}

/// Calls `Kernel<tile, filter>::run(job)` for the job's method.
template <template <Index, Index> class Kernel, std::size_t kCandidate = 0, class Job>
HWY_INLINE void run_method(const Job& job) {
  constexpr Winograd kMethod = kWinogradMethods[kCandidate];
  if (job.method.tile == kMethod.tile && job.method.filter == kMethod.filter)
    return Kernel<kMethod.tile, kMethod.filter>::run(job);
  if constexpr (kCandidate + 1 < kWinogradMethods.size()) run_method<Kernel, kCandidate + 1>(job);
}

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#endif
