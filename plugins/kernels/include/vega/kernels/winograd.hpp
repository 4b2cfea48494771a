// The transforms of Winograd's convolution, Y = A'[(G w G') * (B' d B)]A, with vectors across channels.
//
// A transformed tile or filter is one row in each matrix of a stack, which has a matrix for each of the
// `points()` positions; so the sum over channels becomes a stack of matrix products.
#pragma once

#include <array>

#include "vega/kernels/gemm.hpp"

namespace vega::kernels {

/// F(tile x tile, filter x filter). The supported ones are in `kWinogradMethods`.
struct Winograd {
  Index tile = 4;
  Index filter = 3;

  [[nodiscard]] constexpr Index patch() const { return tile + filter - 1; }
  [[nodiscard]] constexpr Index points() const { return patch() * patch(); }
};

inline constexpr std::array<Winograd, 5> kWinogradMethods = {{{4, 3}, {2, 3}, {4, 5}, {2, 5}, {2, 7}}};

/// A run of tiles, counted across images, and their transforms.
template <class Pixel, class Point>
struct Tiles {
  Winograd method;
  Images<Pixel> images;
  Index channels = 0;
  Index tiles_down = 0;
  Index tiles_across = 0;
  Index first = 0;
  Index count = 0;
  Stack<Point> transformed;
  const float* zeros = nullptr;  ///< For reading images: `method.patch()` rows of zeros, of their pitch.
  Index padding_top = 0;         ///< For patches only.
  Index padding_left = 0;
  Epilogue epilogue{};  ///< For writing images.
};
using ReadTiles = Tiles<const float, float>;
using WriteTiles = Tiles<float, const float>;

/// B' d B, of the overlapping patches that the tiles depend on.
void transform_patches(const ReadTiles& argument);
/// A y A', of the tiles themselves. Times the transformed patches, it is the gradient of G w G'.
void transform_tiles(const ReadTiles& argument);
/// A' m A, cut off at the image's edge.
void restore_tiles(const WriteTiles& argument);

/// A matrix of filters, and their transforms. Its columns adjoin; it is read and written to the exact float.
template <class Weight, class Point>
struct Filters {
  Winograd method;
  Rows<Weight> first_taps;
  Index tap_stride = 0;  ///< Negative, from the last taps, for filters turned by 180 degrees.
  Index rows = 0;
  Index columns = 0;
  Stack<Point> transformed;
  bool accumulate = false;  ///< For writing: add to the weights.
};
using ReadFilters = Filters<const float, float>;
using WriteFilters = Filters<float, const float>;

/// G w G'.
void transform_filters(const ReadFilters& argument);
/// Its adjoint, G' u G, which gives the gradient of the weights.
void restore_filters(const WriteFilters& argument);

}  // namespace vega::kernels
