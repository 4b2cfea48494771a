#include "table_layers.hpp"

#include <memory>

#include "vega/error.hpp"
#include "vega/kernels/pointwise.hpp"

namespace vega::native {
namespace {

// Calls `visit(sample, column, code)` for a slice of an input of integers.
template <class Visit>
void for_each_code(const Buffer& x, const Slice& slice, const Visit& visit) {
  const auto* code = reinterpret_cast<const std::int64_t*>(x.area.data) + slice.first * x.channels;
  for (Index sample = 0; sample < slice.count; ++sample) {
    for (Index column = 0; column < x.channels; ++column) visit(sample, column, *code++);
  }
}

// Calls `visit(place in the weight, place in a sample of y)`.
template <class Visit>
void for_each_weight(const Buffer& y, const Visit& visit) {
  for (Index channel = 0; channel < y.channels; ++channel) {
    for (Index row = 0; row < y.height; ++row) visit(channel * y.height + row, row * y.pitch + channel);
  }
}

const float* row_of(const Buffer& x, const Slice& slice, Index sample, Index row) {
  return x.at(slice, sample) + (x.height == 1 ? 0 : row * x.pitch);
}

// The weight and then the bias, each laid out like a sample of the output.
using Packed = std::shared_ptr<std::vector<float>>;

void add_affine_step(Builder& builder, Buffer* x, Buffer* y, const Packed& packed,
                     std::function<void()> pack) {
  builder.add({.name = "affine rows",
               .reads = {x},
               .writes = {y},
               .prepare = std::move(pack),
               .run = [=](const Step& /*step*/, const Slice& slice) {
                 const float* scale = packed->data();
                 const float* shift = scale + y->sample_size();
                 for (Index i = 0; i < slice.count; ++i) {
                   for (Index row = 0; row < y->height; ++row) {
                     const Index at = row * y->pitch;
                     kernels::affine({.rows = 1,
                                      .pitch = y->pitch,
                                      .x = row_of(*x, slice, i, row),
                                      .scale = scale + at,
                                      .shift = shift + at,
                                      .y = y->at(slice, i) + at});
                   }
                 }
               }});
}

// A worker's sums hold, for each row, the bias's gradient and then the weight's.
void add_weight_gradients(Builder& builder, Buffer* x, Buffer* dy, Parameter weight, Parameter bias) {
  builder.add({.name = "affine rows' weights",
               .reads = {x, dy},
               .own = {.size = 2 * dy->sample_size()},
               .open = clear_own,
               .run =
                   [=](const Step& step, const Slice& slice) {
                     for (Index i = 0; i < slice.count; ++i) {
                       for (Index row = 0; row < dy->height; ++row) {
                         kernels::affine_gradient(
                             {.forward = {.rows = 1, .pitch = dy->pitch, .x = row_of(*x, slice, i, row)},
                              .outer = row_of(*dy, slice, i, row),
                              .sums = step.own.of(slice.worker) + 2 * row * dy->pitch});
                       }
                     }
                   },
               .finish =
                   [=](const Step& step, Index workers) {
                     for_each_weight(*dy, [&](Index index, Index place) {
                       const Index at = place + index % dy->height * dy->pitch;
                       bias.gradient[index] = static_cast<float>(step.own.total(at, workers));
                       weight.gradient[index] = static_cast<float>(step.own.total(at + dy->pitch, workers));
                     });
                   }});
}

void add_input_gradient(Builder& builder, Buffer* dy, Buffer* dx, const Packed& packed) {
  builder.add({.name = "affine rows backward",
               .reads = {dy},
               .writes = {dx},
               .run = [=](const Step& /*step*/, const Slice& slice) {
                 const bool shared = dx->height == 1;
                 for (Index i = 0; i < slice.count; ++i) {
                   for (Index row = 0; row < dy->height; ++row) {
                     float* result = dx->at(slice, i) + (shared ? 0 : row * dx->pitch);
                     kernels::affine({.rows = 1,
                                      .pitch = dy->pitch,
                                      .x = row_of(*dy, slice, i, row),
                                      .scale = packed->data() + row * dy->pitch,
                                      .residual = shared && row > 0 ? result : nullptr,
                                      .y = result});
                   }
                 }
               }});
}

}  // namespace

Buffer* embedding(Builder& builder, Buffer* x, Index codes, Index width, Parameter table) {
  Buffer* y = builder.buffer(1, 1, x->channels * width);
  builder.add({.name = "embedding", .writes = {y}, .run = [=](const Step& /*step*/, const Slice& slice) {
                 for_each_code(*x, slice, [&](Index sample, Index column, std::int64_t code) {
                   if (code < 0 || code >= codes)
                     throw InputError(fmt::format("the code {} is not among an embedding's {}", code, codes));
                   std::copy_n(table.value + code * width, width, y->at(slice, sample) + column * width);
                 });
               }});
  builder.on_backward(y, {}, true, [=, &builder] {
    Buffer* dy = builder.gradient(y);
    builder.add({.name = "embedding backward",
                 .reads = {dy},
                 .whole_batch = true,
                 .run = [=](const Step& /*step*/, const Slice& batch) {
                   std::fill_n(table.gradient, codes * width, 0.0F);
                   for_each_code(*x, batch, [&](Index sample, Index column, std::int64_t code) {
                     const float* from = dy->at(batch, sample) + column * width;
                     for (Index i = 0; i < width; ++i) table.gradient[code * width + i] += from[i];
                   });
                 }});
  });
  return y;
}

Buffer* affine_rows(Builder& builder, Buffer* x, Index rows, Parameter weight, Parameter bias) {
  Buffer* y = builder.buffer(rows, 1, x->channels);
  const auto packed = std::make_shared<std::vector<float>>(2 * y->sample_size());
  add_affine_step(builder, x, y, packed, [=] {
    for_each_weight(*y, [&](Index index, Index place) {
      (*packed)[place] = weight.value[index];
      (*packed)[y->sample_size() + place] = bias.value[index];
    });
  });
  builder.on_backward(y, {x}, true, [=, &builder] {
    Buffer* dy = builder.gradient(y);
    add_weight_gradients(builder, builder.saved(x), dy, weight, bias);
    if (Buffer* dx = builder.new_gradient(x)) add_input_gradient(builder, dy, dx, packed);
  });
  return y;
}

}  // namespace vega::native
