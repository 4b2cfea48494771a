// Convolutions of stride one, as a product for each point of Winograd's transform.
#include <algorithm>

#include "layers.hpp"
#include "product_step.hpp"

namespace vega::native {
namespace {

using kernels::divide_up;

// The input's gradient is a convolution of the output's gradient with the turned filters. Its transformed
// patches serve for the weights' gradient as well.
class WinogradLowering : public Lowering {
 public:
  WinogradLowering(const Convolution& layer, kernels::Winograd method, const Operands& operands,
                   bool backward)
      : layer_(layer),
        method_(method),
        operands_(operands),
        backward_(backward),
        tiled_(backward ? operands.input : operands.target),
        zeros_(method.patch() * std::max(operands.source->pitch, tiled_->pitch)) {}

  [[nodiscard]] ProductShape shape() const override {
    return {
        .matrices = method_.points(),
        .rows_per_sample = divide_up(tiled_->height, method_.tile) * divide_up(tiled_->width, method_.tile),
        .depth = operands_.source->channels,
        .columns = tiled_->channels,
        .expanded_pitch = operands_.source->pitch,
        .packing_rows = backward_ ? 0 : layer_.patch_size(),
        .uses_spare = true};
  }

  void expand(const Block& block) const override {
    auto job =
        tiles<const float>(*operands_.source, block, {.count = operands_.source->channels}, block.expanded);
    job.padding_top = backward_ ? method_.filter - 1 - layer_.down.padding : layer_.down.padding;
    job.padding_left = backward_ ? method_.filter - 1 - layer_.across.padding : layer_.across.padding;
    kernels::transform_patches(job);
  }

  // The forward pass wants its vectors across outputs, so it first transposes the panel's weights.
  void pack_weights(Panel panel, Stack<float> to, float* scratch) const override {
    if (backward_)
      return kernels::transform_filters(turned_filters<const float>(layer_.weights.value, panel, to));
    layer_.transpose_weights(panel.first, panel.count, {scratch, to.pitch});
    kernels::transform_filters({.method = method_,
                                .first_taps = {scratch, to.pitch},
                                .tap_stride = layer_.inputs * to.pitch,
                                .rows = layer_.inputs,
                                .columns = panel.count,
                                .transformed = to});
  }

  [[nodiscard]] Stack<float> result(const Block& /*block*/, Panel /*panel*/,
                                    Stack<float> spare) const override {
    return spare;
  }

  void deliver(const Block& block, Panel panel, Stack<const float> result) const override {
    auto job = tiles<float>(*operands_.target, block, panel, result);
    job.epilogue = operands_.target->epilogue_at(block.slice, panel.first);
    kernels::restore_tiles(job);
  }

  [[nodiscard]] Stack<const float> inputs(const Block& block, Panel panel,
                                          Stack<float> spare) const override {
    kernels::transform_tiles(tiles<const float>(*operands_.input, block, panel, spare));
    return spare.read_only();
  }

  void unpack_gradient(Panel panel, Stack<const float> from, float* to, bool add) const override {
    auto job = turned_filters<float>(to, panel, from);
    job.accumulate = add;
    kernels::restore_filters(job);
  }

 private:
  template <class Pixel, class Point>
  [[nodiscard]] kernels::Tiles<Pixel, Point> tiles(const Buffer& buffer, const Block& block, Panel channels,
                                                   Stack<Point> transformed) const {
    return {.method = method_,
            .images = buffer.images<Pixel>(block.slice, channels.first),
            .channels = channels.count,
            .tiles_down = divide_up(tiled_->height, method_.tile),
            .tiles_across = divide_up(tiled_->width, method_.tile),
            .first = block.first,
            .count = block.count,
            .transformed = transformed,
            .zeros = zeros_.data()};
  }

  template <class Weight, class Point>
  [[nodiscard]] kernels::Filters<Weight, Point> turned_filters(Weight* weights, Panel panel,
                                                               Stack<Point> transformed) const {
    return {.method = method_,
            .first_taps = {weights + layer_.patch_size() - layer_.inputs + panel.first, layer_.patch_size()},
            .tap_stride = -layer_.inputs,
            .rows = layer_.outputs,
            .columns = panel.count,
            .transformed = transformed};
  }

  Convolution layer_;
  kernels::Winograd method_;
  Operands operands_;
  bool backward_;
  const Buffer* tiled_;
  std::vector<float> zeros_;
};

}  // namespace

// Compares estimates of the time, in vector operations.
std::optional<kernels::Winograd> choose_winograd(const Convolution& layer, Index batch) {
  const auto plain = [](kernels::Slide slide) { return slide.stride == 1 && slide.dilation == 1; };
  if (!plain(layer.down) || !plain(layer.across) || layer.down.size != layer.across.size) return std::nullopt;
  constexpr Index kMove = 4;     // Copying a vector.
  constexpr Index kPoint = 6;    // Transforming one point of a tile.
  constexpr Index kWeight = 12;  // Preparing a vector of weights.
  const Index input_vectors = divide_up(layer.inputs, kernels::lanes());
  const Index output_vectors = divide_up(layer.outputs, kernels::lanes());
  const Index weight_vectors = layer.inputs * output_vectors;

  const Index pixels = batch * layer.output_height * layer.output_width;
  Index least = layer.taps() * (pixels * (weight_vectors + kMove * layer.inputs / kernels::lanes()) +
                                kWeight * weight_vectors);
  std::optional<kernels::Winograd> best;
  for (const kernels::Winograd method : kernels::kWinogradMethods) {
    if (method.filter != layer.down.size) continue;
    const Index tiles =
        batch * divide_up(layer.output_height, method.tile) * divide_up(layer.output_width, method.tile);
    const Index cost =
        method.points() *
        (tiles * (weight_vectors + kPoint * (input_vectors + output_vectors)) + kWeight * weight_vectors);
    if (cost < least) {
      least = cost;
      best = method;
    }
  }
  return best;
}

Buffer* winograd_convolution(Builder& builder, Buffer* x, const Convolution& layer,
                             kernels::Winograd method) {
  return add_products(builder, "winograd", x, layer, [=](const Operands& operands, bool backward) {
    return std::make_shared<WinogradLowering>(layer, method, operands, backward);
  });
}

}  // namespace vega::native
