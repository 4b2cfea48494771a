// Changes of layout. Unlike the other kernels, these take any pitch and read no float outside their input.
#pragma once

#include "vega/kernels/simd.hpp"

namespace vega::kernels {

struct Copy {
  Rows<const float> from;
  Rows<float> to;
  Index rows = 0;     ///< Of `from`.
  Index columns = 0;  ///< Of `from`.
};

/// Both write exactly `columns` floats to each row.
void copy_rows(const Copy& argument);
void add_rows(const Copy& argument);

/// Writes exactly `rows` floats to each of `columns` rows.
void transpose(const Copy& argument);

/// The patches under a filter, one for each of a run of output pixels (counted across images). A patch is a
/// row ordered by filter row, filter column and channel; it needs one vector of room past its end.
template <class Pixel, class Patch>
struct Patches {
  Images<Pixel> images;
  Index channels = 0;
  Slide down;
  Slide across;
  Index output_height = 0;
  Index output_width = 0;
  Index first = 0;
  Index count = 0;
  Rows<Patch> patches;
};
using GatherPatches = Patches<const float, float>;
using ScatterPatches = Patches<float, const float>;

void gather_patches(const GatherPatches& argument);

/// Adds each patch to the pixels that it covers. The images' pitch must be whole vectors.
void scatter_patches(const ScatterPatches& argument);

}  // namespace vega::kernels
