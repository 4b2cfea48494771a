// Operations in which each pixel depends on a few pixels of the same channel: depthwise convolution and
// pooling.
#pragma once

#include <compare>
#include <vector>

#include "vega/kernels/simd.hpp"

namespace vega::kernels {

/// Along one axis, a target position reads `source` through the filter's `tap`.
struct Link {
  Index source = 0;
  Index tap = 0;
  float weight = 1;  ///< For averages.

  auto operator<=>(const Link&) const = default;
};

/// Which positions each target position reads, along one axis.
struct Axis {
  Index sources = 0;
  Index taps = 1;
  std::vector<std::vector<Link>> links;  ///< By target.

  /// A sliding filter, less the taps that fall outside.
  static Axis sliding(Index sources, Index targets, Slide slide);
  /// The same links from the other end, which is the way gradients flow.
  [[nodiscard]] Axis reversed() const;
};

/// The target pixels of an image, grouped by the taps that they use. Each group is then free of edge cases.
struct Stencil {
  struct Tap {
    Index offset;  ///< In floats, from the site's source.
    Index index;
    float weight;
  };
  struct Site {
    Index target;  ///< In floats, from the start of the image.
    Index source;
  };
  struct Group {
    std::vector<Tap> taps;
    std::vector<Site> sites;
  };

  /// Sources, targets and filter taps are all rows of `row_pitch` floats.
  Stencil(const Axis& down, const Axis& across, Index row_pitch);

  Index pitch;
  Index source_size;  ///< Floats in an image.
  Index target_size;
  std::vector<Group> groups;
};

struct StencilJob {
  const Stencil* stencil = nullptr;
  Index images = 0;
  const float* source = nullptr;
  float* target = nullptr;
  const float* filters = nullptr;     ///< Depthwise: a row for each tap.
  const float* input = nullptr;       ///< Depthwise, backward: the forward pass's source.
  float* filter_gradients = nullptr;  ///< Depthwise, backward: added to.
  float* winners = nullptr;           ///< Maximum: the tap that gave each value. Optional going forward.
  Epilogue epilogue{};                ///< Depthwise, forward.
};

void convolve_depthwise(const StencilJob& argument);
void average_pool(const StencilJob& argument);  ///< With a reversed stencil, its own backward pass.
void max_pool(const StencilJob& argument);

/// These take a reversed stencil, the output's gradient as source and the input's as target.
void convolve_depthwise_backward(const StencilJob& argument);
void max_pool_backward(const StencilJob& argument);

}  // namespace vega::kernels
