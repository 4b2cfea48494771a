// The unit of a plan: a piece of work that treats every sample on its own.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "vega/kernels/gemm.hpp"

namespace vega::native {

using kernels::Index;

class Team;

/// The samples that a worker has in hand.
struct Slice {
  Index first = 0;
  Index count = 0;
  Index worker = 0;
  bool opening = true;                      ///< The worker's first slice in this phase.
  kernels::Lookahead* lookahead = nullptr;  ///< What its next slice will touch.
};

/// Memory that the schedule hands out, with a part for each worker.
struct Area {
  Index size = 0;  ///< Floats for each worker.
  float* data = nullptr;
  Index stride = 0;

  [[nodiscard]] float* of(Index worker) const { return data + worker * stride; }
  void clear(Index worker) const { std::fill_n(of(worker), size, 0.0F); }

  /// The sum of one float over the workers' parts.
  [[nodiscard]] double total(Index index, Index workers) const {
    double sum = 0;
    for (Index worker = 0; worker < workers; ++worker) sum += of(worker)[index];
    return sum;
  }
};

/// A value of the graph, or its gradient, in channels-last order.
struct Buffer {
  Index height = 1;
  Index width = 1;
  Index channels = 0;
  Index pitch = 0;
  bool external = false;  ///< The caller's memory, bound at each call.
  bool kept = false;      ///< Read by the caller, so never reused.
  bool local = false;     ///< Lives within one phase, so each worker holds only its slice.
  Area area;
  /// In inference, the convolution that writes this buffer also applies these.
  kernels::Epilogue epilogue;
  const Buffer* residual = nullptr;

  [[nodiscard]] Index pixels() const { return height * width; }
  [[nodiscard]] Index rows(const Slice& slice) const { return slice.count * pixels(); }
  [[nodiscard]] Index sample_size() const { return pixels() * pitch; }
  [[nodiscard]] float* at(const Slice& slice, Index sample = 0) const {
    return (local ? area.of(slice.worker) : area.data + slice.first * sample_size()) + sample * sample_size();
  }
  [[nodiscard]] kernels::Epilogue epilogue_at(const Slice& slice, Index channel = 0) const {
    if (epilogue.scale == nullptr) return {};
    return {epilogue.scale + channel, epilogue.shift + channel,
            residual != nullptr ? residual->at(slice) - at(slice) : 0, epilogue.low, epilogue.high};
  }
  template <class T>
  [[nodiscard]] kernels::Images<T> images(const Slice& slice, Index channel = 0) const {
    return {.data = at(slice) + channel, .height = height, .width = width, .pitch = pitch};
  }
};

struct Step {
  std::string name;
  std::vector<Buffer*> reads;  ///< Null entries are ignored.
  std::vector<Buffer*> writes;

  Area own;      ///< Lasts for the phase.
  Area scratch;  ///< Lasts for one call.

  Index work = 0;            ///< Multiply-accumulates for a sample; decides whether threads pay.
  Index wanted_samples = 1;  ///< The smallest slice that runs well.
  bool ends_phase = false;   ///< Later steps need what `finish` computes.
  /// After its phase, the parameters' gradients are final from this offset on.
  std::optional<std::size_t> completes_from;
  bool whole_batch = false;  ///< Runs alone on the caller's thread, with one `scratch`, and may use the team.

  /// One thread calls `prepare`. Each worker then calls `open`, `run` for each of its slices, and `close`.
  /// Last, one thread calls `finish`. Only `run` is required.
  std::function<void()> prepare;
  std::function<void(const Step&, Index worker)> open;
  std::function<void(const Step&, const Slice&)> run;
  std::function<void(const Step&, Index worker)> close;
  std::function<void(const Step&, Index workers)> finish;
};

/// An `open` for steps that add up in their own memory.
inline void clear_own(const Step& step, Index worker) { step.own.clear(worker); }

}  // namespace vega::native
