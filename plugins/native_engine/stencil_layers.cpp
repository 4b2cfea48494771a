// Depthwise convolution and pooling.
#include <memory>

#include "layers.hpp"
#include "vega/kernels/copy.hpp"

namespace vega::native {
namespace {

using kernels::Axis;
using kernels::Stencil;
using kernels::StencilJob;

// A kernel takes several sites of a group at once, and a small map has few of them.
constexpr Index kWantedPixels = 64;

using Finisher = std::function<void(StencilJob&, const Step&, const Slice&)>;

// A step whose `run` completes the job that leads from `source` to `target`, and calls its kernel.
Step stencil_step(std::string name, Buffer* source, Buffer* target, const Axis& down, const Axis& across,
                  Finisher run) {
  const auto stencil = std::make_shared<const Stencil>(down, across, source->pitch);
  return {.name = std::move(name),
          .reads = {source},
          .writes = {target},
          .work = target->sample_size() * down.taps * across.taps,
          .wanted_samples = kernels::divide_up(kWantedPixels, std::max(source->pixels(), target->pixels())),
          .run = [=, run = std::move(run)](const Step& step, const Slice& slice) {
            StencilJob job{.stencil = stencil.get(),
                           .images = slice.count,
                           .source = source->at(slice),
                           .target = target->at(slice)};
            run(job, step, slice);
          }};
}

Buffer* output_for(Builder& builder, const Buffer* x, const Axis& down, const Axis& across) {
  return builder.buffer(std::ssize(down.links), std::ssize(across.links), x->channels);
}

}  // namespace

// A worker's own memory holds the filters by tap and, going backward, their gradient after them.
Buffer* depthwise_convolution(Builder& builder, Buffer* x, const Convolution& layer) {
  const Axis down = Axis::sliding(x->height, layer.output_height, layer.down);
  const Axis across = Axis::sliding(x->width, layer.output_width, layer.across);
  Buffer* y = output_for(builder, x, down, across);
  const Index taps = layer.taps();
  const Index size = taps * x->pitch;
  const auto open = [=](const Step& step, Index worker) {
    step.own.clear(worker);
    layer.transpose_weights(0, layer.outputs, {step.own.of(worker), x->pitch});
  };

  Step forward = stencil_step("depthwise", x, y, down, across,
                              [=](StencilJob& job, const Step& step, const Slice& slice) {
                                job.filters = step.own.of(slice.worker);
                                job.epilogue = y->epilogue_at(slice);
                                kernels::convolve_depthwise(job);
                              });
  forward.own.size = size;
  forward.open = open;
  builder.add(std::move(forward));

  builder.on_backward(y, {x}, true, [=, &builder] {
    Buffer* dy = builder.gradient(y);
    Buffer* input = builder.saved(x);
    Buffer* dx = builder.buffer_like(x);
    builder.add_gradient(x, dx);
    Step backward = stencil_step("depthwise backward", dy, dx, down.reversed(), across.reversed(),
                                 [=](StencilJob& job, const Step& step, const Slice& slice) {
                                   job.filters = step.own.of(slice.worker);
                                   job.filter_gradients = step.own.of(slice.worker) + size;
                                   job.input = input->at(slice);
                                   kernels::convolve_depthwise_backward(job);
                                 });
    backward.reads.push_back(input);
    backward.own.size = 2 * size;
    backward.open = open;
    backward.finish = [=](const Step& step, Index workers) {
      float* total = step.own.of(0) + size;
      for (Index worker = 1; worker < workers; ++worker) {
        kernels::add_rows({.from = {step.own.of(worker) + size}, .to = {total}, .rows = 1, .columns = size});
      }
      kernels::transpose({.from = {total, x->pitch},
                          .to = {layer.weights.gradient, taps},
                          .rows = taps,
                          .columns = x->channels});
    };
    builder.add(std::move(backward));
  });
  return y;
}

Buffer* max_pool(Builder& builder, Buffer* x, const Axis& down, const Axis& across) {
  Buffer* y = output_for(builder, x, down, across);
  Buffer* winners = builder.wants_gradient(x) ? builder.buffer_like(y) : nullptr;
  const auto with_winners = [=](void (*kernel)(const StencilJob&)) {
    return [=](StencilJob& job, const Step& /*step*/, const Slice& slice) {
      job.winners = winners != nullptr ? winners->at(slice) : nullptr;
      kernel(job);
    };
  };
  Step forward = stencil_step("max pool", x, y, down, across, with_winners(kernels::max_pool));
  forward.writes.push_back(winners);
  builder.add(std::move(forward));
  builder.on_backward(y, {x}, false, [=, &builder] {
    Step backward =
        stencil_step("max pool backward", builder.gradient(y), builder.new_gradient(x), down.reversed(),
                     across.reversed(), with_winners(kernels::max_pool_backward));
    backward.reads.push_back(winners);
    builder.add(std::move(backward));
  });
  return y;
}

Buffer* average_pool(Builder& builder, Buffer* x, const Axis& down, const Axis& across) {
  Buffer* y = output_for(builder, x, down, across);
  const auto run = [](StencilJob& job, const Step& /*step*/, const Slice& /*slice*/) {
    kernels::average_pool(job);
  };
  builder.add(stencil_step("average pool", x, y, down, across, run));
  builder.on_backward(y, {x}, false, [=, &builder] {
    builder.add(stencil_step("average pool backward", builder.gradient(y), builder.new_gradient(x),
                             down.reversed(), across.reversed(), run));
  });
  return y;
}

}  // namespace vega::native
