// Any convolution, as a product of the patches under the filter and the weights.
#include <algorithm>

#include "layers.hpp"
#include "product_step.hpp"
#include "vega/kernels/copy.hpp"

namespace vega::native {
namespace {

// The rows of `buffer` in a block, `pitch` apart, from a column on.
Stack<float> rows_of(const Buffer& buffer, const Block& block, Index pitch, Index column = 0) {
  return {.data = buffer.at(block.slice) + block.first * pitch + column, .pitch = pitch};
}

// Treats the input as a matrix of patches. Often it is one already.
class DirectLowering : public Lowering {
 protected:
  DirectLowering(const Convolution& layer, const Operands& operands, const Buffer& x)
      : layer_(layer), operands_(operands), patch_size_(layer.patch_size()) {
    const auto plain = [](kernels::Slide slide) { return slide.padding == 0 && slide.span() == slide.size; };
    if (!plain(layer.down) || !plain(layer.across)) return;
    if (layer.taps() == 1 && pixels() == x.pixels()) {
      in_place_pitch_ = x.pitch;
    } else if (layer.taps() == x.pixels() && x.pitch == x.channels &&
               x.pitch == kernels::pitch_for(x.channels)) {
      in_place_pitch_ = x.sample_size();
    }
    if (in_place_pitch_ % kernels::lanes() != 0) in_place_pitch_ = 0;
  }

  [[nodiscard]] Index pixels() const { return layer_.output_height * layer_.output_width; }
  [[nodiscard]] bool in_place() const { return in_place_pitch_ > 0; }

  [[nodiscard]] ProductShape shape_of(Index depth, Index columns) const {
    // Patches are written in order, so only channels that are not whole vectors need room to spill into.
    const Index spill = layer_.inputs % kernels::lanes() == 0 ? 0 : kernels::lanes() - 1;
    return {.rows_per_sample = pixels(),
            .depth = depth,
            .columns = columns,
            .expanded_pitch = in_place() ? 0 : kernels::pitch_for(patch_size_ + spill)};
  }

  [[nodiscard]] Stack<float> patches(const Buffer& x, const Block& block, Index column = 0) const {
    if (!in_place()) return {.data = block.expanded.data + column, .pitch = block.expanded.pitch};
    return rows_of(x, block, layer_.taps() == 1 ? x.pitch : x.sample_size(), column);
  }

  template <class Pixel, class Patch>
  [[nodiscard]] kernels::Patches<Pixel, Patch> patch_job(const Buffer& x, const Block& block) const {
    return {.images = x.images<Pixel>(block.slice),
            .channels = layer_.inputs,
            .down = layer_.down,
            .across = layer_.across,
            .output_height = layer_.output_height,
            .output_width = layer_.output_width,
            .first = block.first,
            .count = block.count,
            .patches = {block.expanded.data, block.expanded.pitch}};
  }

  void gather(const Buffer& x, const Block& block) const {
    if (!in_place()) kernels::gather_patches(patch_job<const float, float>(x, block));
  }

  Convolution layer_;
  Operands operands_;
  Index patch_size_;
  Index in_place_pitch_ = 0;
};

class DirectForward : public DirectLowering {
 public:
  DirectForward(const Convolution& layer, const Operands& operands)
      : DirectLowering(layer, operands, *operands.source) {}

  [[nodiscard]] ProductShape shape() const override { return shape_of(patch_size_, layer_.outputs); }
  void expand(const Block& block) const override { gather(*operands_.source, block); }

  [[nodiscard]] Stack<const float> left(const Block& block) const override {
    return patches(*operands_.source, block).read_only();
  }

  void pack_weights(Panel panel, Stack<float> to, float* /*scratch*/) const override {
    layer_.transpose_weights(panel.first, panel.count, {to.data, to.pitch});
  }

  [[nodiscard]] Stack<float> result(const Block& block, Panel panel, Stack<float> /*spare*/) const override {
    return rows_of(*operands_.target, block, operands_.target->pitch, panel.first);
  }
};

// The gradient of the patches takes their place, panel by panel.
class DirectBackward : public DirectLowering {
 public:
  DirectBackward(const Convolution& layer, const Operands& operands, const Buffer& x)
      : DirectLowering(layer, operands, x) {}

  [[nodiscard]] ProductShape shape() const override { return shape_of(layer_.outputs, patch_size_); }
  void expand(const Block& block) const override { gather(*operands_.input, block); }

  void contract(const Block& block) const override {
    const Buffer* target = operands_.target;
    if (target == nullptr || in_place()) return;

    const auto start_of = [&](Index row) {
      return target->at(block.slice, kernels::divide_up(row, pixels()));
    };
    std::fill(start_of(block.first), start_of(block.first + block.count), 0.0F);
    kernels::scatter_patches(patch_job<float, const float>(*target, block));
  }

  [[nodiscard]] Stack<const float> left(const Block& block) const override {
    return rows_of(*operands_.source, block, operands_.source->pitch).read_only();
  }

  void pack_weights(Panel panel, Stack<float> to, float* /*scratch*/) const override {
    kernels::copy_rows({.from = {layer_.weights.value + panel.first, patch_size_},
                        .to = {to.data, to.pitch},
                        .rows = layer_.outputs,
                        .columns = panel.count});
  }

  [[nodiscard]] Stack<float> result(const Block& block, Panel panel, Stack<float> /*spare*/) const override {
    return patches(*operands_.target, block, panel.first);
  }

  [[nodiscard]] Stack<const float> inputs(const Block& block, Panel panel,
                                          Stack<float> /*spare*/) const override {
    return patches(*operands_.input, block, panel.first).read_only();
  }

  [[nodiscard]] std::optional<Stack<float>> unpacked(Panel panel, float* weights) const override {
    if (panel.count % kernels::lanes() != 0) return std::nullopt;
    return Stack<float>{.data = weights + panel.first, .pitch = patch_size_};
  }

  void unpack_gradient(Panel panel, Stack<const float> from, float* to, bool add) const override {
    (add ? kernels::add_rows : kernels::copy_rows)({.from = {from.data, from.pitch},
                                                    .to = {to + panel.first, patch_size_},
                                                    .rows = layer_.outputs,
                                                    .columns = panel.count});
  }
};

}  // namespace

Buffer* direct_convolution(Builder& builder, Buffer* x, const Convolution& layer) {
  return add_products(builder, "direct", x, layer,
                      [=](const Operands& operands, bool backward) -> std::shared_ptr<Lowering> {
                        if (backward) return std::make_shared<DirectBackward>(layer, operands, *x);
                        return std::make_shared<DirectForward>(layer, operands);
                      });
}

}  // namespace vega::native
