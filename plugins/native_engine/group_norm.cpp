#include <cmath>
#include <numeric>

#include "layers.hpp"
#include "vega/kernels/pointwise.hpp"

namespace vega::native {
namespace {

// Works on one sample. Its statistics are two rows by channel: the mean and the inverse standard deviation.
// Scratch is five rows: two of sums and three of coefficients.
struct GroupNorm {
  static constexpr Index kScratchRows = 5;

  Index pixels;
  Index channels;
  Index pitch;
  Index group_size;
  double epsilon;
  Parameter weight;
  Parameter bias;

  [[nodiscard]] float gain(Index c) const { return weight.value != nullptr ? weight.value[c] : 1; }

  // Gives every channel the mean of its group, from the sums of the channels.
  void average(const float* sums, float* means) const {
    for (Index c = 0; c < channels; c += group_size) {
      const double mean =
          std::accumulate(sums + c, sums + c + group_size, 0.0) / static_cast<double>(group_size * pixels);
      std::fill_n(means + c, group_size, static_cast<float>(mean));
    }
  }

  void forward(const float* x, float* y, float* statistics, float* scratch) const {
    float* mean = statistics;
    float* inverse = statistics + pitch;
    for (const Index power : {0, 1}) {
      std::fill_n(scratch, 2 * pitch, 0.0F);
      kernels::add_moments(
          {.rows = pixels, .pitch = pitch, .x = x, .center = power == 0 ? nullptr : mean, .sums = scratch});
      average(scratch + power * pitch, statistics + power * pitch);
    }
    float* scale = scratch + 2 * pitch;
    float* shift = scratch + 3 * pitch;
    for (Index c = 0; c < channels; ++c) {
      inverse[c] = 1 / std::sqrt(inverse[c] + static_cast<float>(epsilon));
      scale[c] = gain(c) * inverse[c];
      shift[c] = (bias.value != nullptr ? bias.value[c] : 0) - mean[c] * scale[c];
    }
    kernels::affine({.rows = pixels, .pitch = pitch, .x = x, .scale = scale, .shift = shift, .y = y});
  }

  // `totals` are two rows, which gain the gradients of the bias and of the weight.
  void backward(const float* x, const float* dy, float* dx, const float* statistics, float* scratch,
                float* totals) const {
    const float* inverse = statistics + pitch;
    std::fill_n(scratch, 2 * pitch, 0.0F);
    kernels::affine_gradient({.forward = {.rows = pixels, .pitch = pitch, .x = x},
                              .outer = dy,
                              .center = statistics,
                              .sums = scratch});
    float* scale = scratch + 2 * pitch;
    float* tilt = scratch + 3 * pitch;
    float* offset = scratch + 4 * pitch;
    for (Index c = 0; c < channels; ++c) {
      totals[c] += scratch[c];
      totals[pitch + c] += scratch[pitch + c] * inverse[c];
      scale[c] = gain(c) * inverse[c];
      scratch[c] *= -scale[c];
      scratch[pitch + c] *= -scale[c] * inverse[c] * inverse[c];
    }
    average(scratch, offset);
    average(scratch + pitch, tilt);
    kernels::norm_gradient({.rows = pixels,
                            .pitch = pitch,
                            .inner = dy,
                            .x = x,
                            .scale = scale,
                            .center = statistics,
                            .tilt = tilt,
                            .offset = offset,
                            .result = dx});
  }
};

}  // namespace

Buffer* group_norm(Builder& builder, Buffer* x, Index groups, double epsilon, Parameter weight,
                   Parameter bias) {
  const GroupNorm norm{x->pixels(), x->channels, x->pitch, x->channels / groups, epsilon, weight, bias};
  const Area scratch{.size = GroupNorm::kScratchRows * x->pitch};
  Buffer* y = builder.buffer_like(x);
  Buffer* statistics = builder.buffer(1, 2, x->channels);
  builder.add({.name = "group norm",
               .reads = {x},
               .writes = {y, statistics},
               .scratch = scratch,
               .run = [=](const Step& step, const Slice& slice) {
                 for (Index i = 0; i < slice.count; ++i) {
                   norm.forward(x->at(slice, i), y->at(slice, i), statistics->at(slice, i),
                                step.scratch.of(slice.worker));
                 }
               }});
  builder.on_backward(y, {x}, weight.value != nullptr, [=, &builder] {
    Buffer* dy = builder.gradient(y);
    Buffer* input = builder.saved(x);
    Buffer* dx = builder.buffer_like(x);
    builder.add_gradient(x, dx);
    Step step{.name = "group norm backward",
              .reads = {input, dy, statistics},
              .writes = {dx},
              .own = {.size = 2 * x->pitch},
              .scratch = scratch,
              .open = clear_own};
    step.run = [=](const Step& self, const Slice& slice) {
      for (Index i = 0; i < slice.count; ++i) {
        norm.backward(input->at(slice, i), dy->at(slice, i), dx->at(slice, i), statistics->at(slice, i),
                      self.scratch.of(slice.worker), self.own.of(slice.worker));
      }
    };
    step.finish = [=](const Step& self, Index workers) {
      for (Index c = 0; c < norm.channels && weight.gradient != nullptr; ++c) {
        bias.gradient[c] = static_cast<float>(self.own.total(c, workers));
        weight.gradient[c] = static_cast<float>(self.own.total(norm.pitch + c, workers));
      }
    };
    builder.add(std::move(step));
  });
  return y;
}

}  // namespace vega::native
