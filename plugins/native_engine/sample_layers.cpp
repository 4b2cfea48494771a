// Products, dropout and softmax.
#include <cmath>
#include <numeric>

#include "layers.hpp"
#include "vega/kernels/pointwise.hpp"

namespace vega::native {
namespace {

// A sample of `x` is taken as rows of the length of a sample of `factor`.
void add_product(Builder& builder, Buffer* x, Buffer* factor, Buffer* y) {
  builder.add({.name = "multiply",
               .reads = {x, factor},
               .writes = {y},
               .run = [=](const Step& /*step*/, const Slice& slice) {
                 for (Index i = 0; i < slice.count; ++i) {
                   kernels::affine({.rows = x->pixels() / factor->pixels(),
                                    .pitch = factor->sample_size(),
                                    .x = x->at(slice, i),
                                    .scale = factor->at(slice, i),
                                    .y = y->at(slice, i)});
                 }
               }});
}

void add_gate_gradient(Builder& builder, Buffer* dy, Buffer* x, Buffer* gate_gradient) {
  builder.add({.name = "gate backward",
               .reads = {dy, x},
               .writes = {gate_gradient},
               .scratch = {.size = 2 * x->pitch},
               .run = [=](const Step& step, const Slice& slice) {
                 float* sums = step.scratch.of(slice.worker);
                 for (Index i = 0; i < slice.count; ++i) {
                   step.scratch.clear(slice.worker);
                   kernels::affine_gradient(
                       {.forward = {.rows = x->pixels(), .pitch = x->pitch, .x = x->at(slice, i)},
                        .outer = dy->at(slice, i),
                        .sums = sums});
                   std::copy_n(sums + x->pitch, x->pitch, gate_gradient->at(slice, i));
                 }
               }});
}

void add_dropout(Builder& builder, Buffer* x, Buffer* y, float probability, std::uint64_t salt) {
  builder.add({.name = "dropout",
               .reads = {x},
               .writes = {y},
               .run = [=, &call = builder.call()](const Step& /*step*/, const Slice& slice) {
                 kernels::dropout({.first_row = slice.first * x->pixels(),
                                   .rows = x->rows(slice),
                                   .pitch = x->pitch,
                                   .channels = x->channels,
                                   .x = x->at(slice),
                                   .probability = probability,
                                   .key = call.rng.derive(salt).next(),
                                   .y = y->at(slice)});
               }});
}

void softmax_row(const float* x, float* y, Index channels) {
  const float largest = *std::max_element(x, x + channels);
  std::transform(x, x + channels, y, [=](float value) { return std::exp(value - largest); });
  const auto scale = static_cast<float>(1 / std::accumulate(y, y + channels, 0.0));
  std::transform(y, y + channels, y, [=](float value) { return value * scale; });
}

void softmax_gradient_row(const float* y, const float* dy, float* dx, Index channels) {
  const auto mean = static_cast<float>(std::inner_product(y, y + channels, dy, 0.0));
  std::transform(y, y + channels, dy, dx,
                 [=](float value, float gradient) { return value * (gradient - mean); });
}

}  // namespace

Buffer* multiply(Builder& builder, Buffer* x, Buffer* factor) {
  Buffer* y = builder.buffer_like(x);
  add_product(builder, x, factor, y);
  builder.on_backward(y, {x, factor}, false, [=, &builder] {
    Buffer* dy = builder.gradient(y);
    if (Buffer* dx = builder.new_gradient(x)) add_product(builder, dy, builder.saved(factor), dx);
    if (Buffer* gradient = builder.new_gradient(factor)) {
      (factor->pixels() == x->pixels() ? add_product : add_gate_gradient)(builder, dy, builder.saved(x),
                                                                          gradient);
    }
  });
  return y;
}

Buffer* dropout(Builder& builder, Buffer* x, float probability, std::uint64_t salt) {
  if (!builder.training() || probability == 0) return x;
  Buffer* y = builder.buffer_like(x);
  add_dropout(builder, x, y, probability, salt);
  builder.on_backward(y, {x}, false, [=, &builder] {
    add_dropout(builder, builder.gradient(y), builder.new_gradient(x), probability, salt);
  });
  return y;
}

Buffer* softmax(Builder& builder, Buffer* x) {
  Buffer* y = builder.buffer_like(x);
  builder.add(
      {.name = "softmax", .reads = {x}, .writes = {y}, .run = [=](const Step& /*step*/, const Slice& slice) {
         for (Index i = 0; i < slice.count * x->sample_size(); i += x->pitch) {
           softmax_row(x->at(slice) + i, y->at(slice) + i, x->channels);
         }
       }});
  builder.on_backward(y, {x}, false, [=, &builder] {
    Buffer* dy = builder.gradient(y);
    Buffer* dx = builder.new_gradient(x);
    builder.add({.name = "softmax backward",
                 .reads = {y, dy},
                 .writes = {dx},
                 .run = [=](const Step& /*step*/, const Slice& slice) {
                   for (Index i = 0; i < slice.count * y->sample_size(); i += y->pitch) {
                     softmax_gradient_row(y->at(slice) + i, dy->at(slice) + i, dx->at(slice) + i,
                                          y->channels);
                   }
                 }});
  });
  return y;
}

}  // namespace vega::native
