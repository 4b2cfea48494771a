// The sizes behind the fixed rules that pick kernels and block them. All count floats, and suit a core with
// 0.5 to 2 MiB of second-level cache. They do not follow the machine, so that results do not either.
#pragma once

#include "vega/kernels/simd.hpp"

namespace vega::native {

using kernels::Index;

/// A slice holds as many samples as keep its largest buffer to this.
inline constexpr Index kSliceFloats = 16 << 10;
/// A step that wants more samples may grow that buffer to this; past it, the step starts a phase.
inline constexpr Index kLargestSliceFloats = 64 << 10;
/// The most that is fetched for the next slice while the present one is at work.
inline constexpr Index kLookaheadFloats = 2 << 20;

/// The prepared weights that the steps of one phase may hold together.
inline constexpr Index kResidentFloats = 128 << 10;
/// A layer keeps its prepared weights for a whole phase if they are few for the rows that a worker multiplies
/// by them. Otherwise it prepares each panel just before use.
inline constexpr Index kKeptFloatsPerRow = 2 << 10;
inline constexpr Index kAlwaysKeptFloats = 64 << 10;
inline constexpr Index kMostKeptFloats = 768 << 10;
/// The patches, or transformed tiles, that a convolution works on at a time.
inline constexpr Index kBlockFloats = 16 << 10;
inline constexpr Index kStreamedBlockFloats = 1280 << 10;
/// The fewest rows that repay loading a panel of weights.
inline constexpr Index kBlockRows = 24;
inline constexpr Index kStreamedBlockRows = 256;

/// Up to this many rows, packing the weights would cost more than it saves.
inline constexpr Index kFewRows = 24;

/// Multiply-accumulates that repay waking another thread, and that take as long as moving a float.
inline constexpr Index kWorkPerThread = 1 << 20;
inline constexpr Index kWorkPerFloatMoved = 4;

}  // namespace vega::native
