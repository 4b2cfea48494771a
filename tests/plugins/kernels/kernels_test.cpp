// The kernels that do the arithmetic, each alone and in arrays of the exact size. The engine's tests hold all
// kernels together to a reference.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "each_target.hpp"
#include "vega/kernels/copy.hpp"
#include "vega/kernels/winograd.hpp"
#include "vega/rng.hpp"

namespace vega::kernels {
namespace {

using test::for_each_target;
using Floats = std::vector<float>;

Floats random_floats(Rng& rng, Index count) {
  Floats values(count);
  for (float& value : values) value = static_cast<float>(rng.uniform(-1, 1));
  return values;
}

TEST(Kernels, MultiplyMatricesOfAnySize) {
  for_each_target([] {
    Rng rng(1);
    for (int draw = 0; draw < 60; ++draw) {
      Product p{.rows = rng.between(1, 20),
                .columns = rng.between(1, max_panel_width()),
                .depth = rng.between(1, draw % 6 == 0 ? 600 : 20),
                .transpose_a = rng.chance(0.5),
                .accumulate = rng.chance(0.5)};
      const Index pitch = round_up(p.columns, lanes());
      const Floats a = random_floats(rng, p.rows * p.depth);
      const Floats b = random_floats(rng, p.depth * pitch);
      const Floats before = random_floats(rng, p.rows * pitch);
      Floats c = before;
      p.a = {a.data(), p.transpose_a ? p.rows : p.depth};
      p.b = {b.data(), pitch};
      p.c = {c.data(), pitch};
      multiply(p);
      for (Index i = 0; i < p.rows; ++i) {
        for (Index j = 0; j < p.columns; ++j) {
          double sum = p.accumulate ? before[i * pitch + j] : 0;
          for (Index k = 0; k < p.depth; ++k)
            sum += double{a[p.transpose_a ? k * p.rows + i : i * p.depth + k]} * b[k * pitch + j];
          ASSERT_NEAR(c[i * pitch + j], sum, 3e-6 * std::sqrt(p.depth));
        }
      }
    }
  });
}

TEST(Kernels, TransposeTouchesNothingElse) {
  for_each_target([] {
    Rng rng(2);
    for (int draw = 0; draw < 40; ++draw) {
      const Index rows = rng.between(1, 40);
      const Index columns = rng.between(1, 40);
      const Floats from = random_floats(rng, rows * columns);
      Floats to(columns * (rows + 1), 7);
      Floats expected = to;
      for (Index i = 0; i < rows * columns; ++i) expected[i % columns * (rows + 1) + i / columns] = from[i];
      transpose(
          {.from = {from.data(), columns}, .to = {to.data(), rows + 1}, .rows = rows, .columns = columns});
      ASSERT_EQ(to, expected);
    }
  });
}

// One tile of a depthwise convolution, so that each method's own rounding error shows.
TEST(Kernels, EveryWinogradMethodConvolvesAccurately) {
  for_each_target([] {
    constexpr Index kChannels = 48;
    Rng rng(3);
    for (const Winograd method : kWinogradMethods) {
      const Index patch = method.patch();
      const Floats image = random_floats(rng, patch * patch * kChannels);
      const Floats filter = random_floats(rng, method.filter * method.filter * kChannels);
      Floats points(method.points() * kChannels);
      Floats factors(points.size());
      Floats output(method.tile * method.tile * kChannels);
      transform_patches({method,
                         {image.data(), patch, patch, kChannels},
                         kChannels,
                         1,
                         1,
                         0,
                         1,
                         {points.data(), 0, kChannels}});
      transform_filters(
          {method, {filter.data(), 0}, kChannels, 1, kChannels, {factors.data(), 0, kChannels}});
      std::ranges::transform(points, factors, points.begin(), std::multiplies());
      restore_tiles({method,
                     {output.data(), method.tile, method.tile, kChannels},
                     kChannels,
                     1,
                     1,
                     0,
                     1,
                     {points.data(), 0, kChannels}});

      for (Index i = 0; i < std::ssize(output); ++i) {
        const Index corner = i / kChannels / method.tile * patch + i / kChannels % method.tile;
        double sum = 0;
        for (Index tap = 0; tap < method.filter * method.filter; ++tap) {
          const Index pixel = corner + tap / method.filter * patch + tap % method.filter;
          sum += double{image[pixel * kChannels + i % kChannels]} * filter[tap * kChannels + i % kChannels];
        }
        ASSERT_NEAR(output[i], sum, 1e-5 * method.filter)
            << "F(" << method.tile << ", " << method.filter << ")";
      }
    }
  });
}

TEST(Kernels, FlushDenormalsOnlyWhileAsked) {
  volatile float tiny = 1e-20F;
  const auto square_is_zero = [&] {
    volatile const float square = tiny * tiny;
    return square == 0;
  };
  {
    const FlushDenormals flush;
    EXPECT_TRUE(square_is_zero());
  }
  EXPECT_FALSE(square_is_zero());
}

}  // namespace
}  // namespace vega::kernels
