// Operations that only move values.
#include "layers.hpp"
#include "vega/kernels/copy.hpp"

namespace vega::native {
namespace {

// Goes through a dense sample in the order of channel, row and column. A map of one pixel is in that order.
void add_reorder_step(Builder& builder, Buffer* from, Buffer* to) {
  builder.add({.name = "reshape",
               .reads = {from},
               .writes = {to},
               .scratch = {.size = from->pixels() * from->channels},
               .run = [=](const Step& step, const Slice& slice) {
                 for (Index i = 0; i < slice.count; ++i) {
                   float* source = from->at(slice, i);
                   float* target = to->at(slice, i);
                   float* planes = step.scratch.of(slice.worker);
                   if (from->pixels() == 1) {
                     planes = source;
                   } else {
                     if (to->pixels() == 1) planes = target;
                     kernels::transpose(
                         {{source, from->pitch}, {planes, from->pixels()}, from->pixels(), from->channels});
                   }
                   if (planes == target) continue;
                   kernels::transpose(
                       {{planes, to->pixels()}, {target, to->pitch}, to->channels, to->pixels()});
                 }
               }});
}

}  // namespace

void copy_channels(Builder& builder, Buffer* from, Buffer* to, Index channel) {
  const bool spreads = from->channels < to->channels;
  builder.add(
      {.name = "copy", .reads = {from}, .writes = {to}, .run = [=](const Step& /*step*/, const Slice& slice) {
         kernels::copy_rows({.from = {from->at(slice) + (spreads ? 0 : channel), from->pitch},
                             .to = {to->at(slice) + (spreads ? channel : 0), to->pitch},
                             .rows = from->rows(slice),
                             .columns = std::min(from->channels, to->channels)});
       }});
}

Buffer* zeros(Builder& builder, Index height, Index width, Index channels) {
  Buffer* y = builder.buffer(height, width, channels);
  builder.add({.name = "zeros", .writes = {y}, .run = [=](const Step& /*step*/, const Slice& slice) {
                 std::fill_n(y->at(slice), slice.count * y->sample_size(), 0.0F);
               }});
  return y;
}

Buffer* concatenate(Builder& builder, const std::vector<Buffer*>& parts) {
  std::vector<Index> starts(parts.size() + 1);
  for (std::size_t i = 0; i < parts.size(); ++i) starts[i + 1] = starts[i] + parts[i]->channels;
  Buffer* y = builder.buffer(parts[0]->height, parts[0]->width, starts.back());
  for (std::size_t i = 0; i < parts.size(); ++i) copy_channels(builder, parts[i], y, starts[i]);
  if (parts.size() == 1 && parts[0]->external) {
    builder.on_recompute(y, parts[0],
                         [x = parts[0], &builder](Buffer* copy) { copy_channels(builder, x, copy); });
  }
  builder.on_backward(y, parts, false, [=, &builder] {
    Buffer* dy = builder.gradient(y);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (Buffer* dx = builder.new_gradient(parts[i])) copy_channels(builder, dy, dx, starts[i]);
    }
  });
  return y;
}

Buffer* reshape(Builder& builder, Buffer* x, Index height, Index width, Index channels) {
  if (x->height == height && x->width == width) return x;
  Buffer* y = builder.buffer(height, width, channels);
  add_reorder_step(builder, x, y);
  builder.on_backward(y, {x}, false, [=, &builder] {
    add_reorder_step(builder, builder.gradient(y), builder.new_gradient(x));
  });
  return y;
}

}  // namespace vega::native
