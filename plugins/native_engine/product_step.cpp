#include "product_step.hpp"

#include <algorithm>

#include "arena.hpp"
#include "team.hpp"
#include "tuning.hpp"
#include "vega/kernels/copy.hpp"

namespace vega::native {
namespace {

using kernels::divide_up;
using kernels::round_up;

// The matrices of a stack lie an odd number of cache lines apart, which spreads them over the cache's sets.
struct StackLayout {
  Index pitch = 0;
  Index matrix_stride = 0;
  Index size = 0;

  StackLayout() = default;
  StackLayout(Index matrices, Index rows, Index row_pitch)
      : pitch(row_pitch),
        matrix_stride(round_up(rows * pitch, 32) + 16),
        size(pitch > 0 ? matrices * matrix_stride : 0) {}

  [[nodiscard]] Stack<float> at(float* memory, Index index = 0) const {
    return {memory + index * size, pitch, matrix_stride};
  }
};

// Panels as wide as the registers allow, but of even widths and enough of them for the workers.
Index panel_width(Index columns, Index workers) {
  const Index panels = round_up(divide_up(columns, kernels::max_panel_width()), workers);
  return round_up(divide_up(columns, panels), kernels::lanes());
}

// What the two schedules below have in common.
class Products {
 protected:
  Products(const Operands& operands, std::shared_ptr<const Lowering> lowering, Index workers)
      : lowering_(std::move(lowering)),
        shape_(lowering_->shape()),
        operands_(operands),
        width_(panel_width(shape_.columns, workers)),
        panels_(divide_up(shape_.columns, width_)),
        weights_(shape_.matrices, shape_.depth, width_) {}

  void set_block_rows(Index rows) {
    block_rows_ = rows;
    expanded_ = {shape_.matrices, rows, shape_.expanded_pitch};
    spare_ = {shape_.matrices, rows, shape_.uses_spare ? width_ : 0};
  }

  [[nodiscard]] Index floats_per_row() const {
    return shape_.matrices * std::max(shape_.expanded_pitch, width_);
  }
  /// The spare doubles as scratch for packing.
  [[nodiscard]] Index spare_size() const { return std::max(spare_.size, shape_.packing_rows * width_); }
  [[nodiscard]] bool has_result() const { return operands_.target != nullptr; }
  [[nodiscard]] bool backward() const { return operands_.input != nullptr; }
  [[nodiscard]] Panel panel(Index index) const {
    return {.first = index * width_, .count = std::min(width_, shape_.columns - index * width_)};
  }

  void multiply_result(const Block& block, Panel panel, Stack<float> weights, Stack<float> spare) const {
    const Stack<float> result = lowering_->result(block, panel, spare);
    kernels::multiply({.rows = block.count,
                       .columns = panel.count,
                       .depth = shape_.depth,
                       .a = lowering_->left(block),
                       .b = weights.read_only(),
                       .c = result,
                       .count = shape_.matrices,
                       .epilogue = shape_.uses_spare
                                       ? kernels::Epilogue()
                                       : operands_.target->epilogue_at(block.slice, panel.first),
                       .lookahead = block.slice.lookahead});
    lowering_->deliver(block, panel, result.read_only());
  }

  // Must come before `multiply_result`, which may overwrite the inputs.
  void multiply_gradient(const Block& block, Panel panel, Stack<float> gradient, Stack<float> spare,
                         bool add) const {
    kernels::multiply({.rows = shape_.depth,
                       .columns = panel.count,
                       .depth = block.count,
                       .a = lowering_->left(block),
                       .b = lowering_->inputs(block, panel, spare),
                       .c = gradient,
                       .count = shape_.matrices,
                       .transpose_a = true,
                       .accumulate = add,
                       .lookahead = block.slice.lookahead});
  }

  std::shared_ptr<const Lowering> lowering_;
  ProductShape shape_;
  Operands operands_;
  Index width_;
  Index panels_;
  Index block_rows_ = 0;
  StackLayout weights_;
  StackLayout expanded_;
  StackLayout spare_;
};

// Few weights: each worker prepares them all, keeps them in its cache and takes its own samples.
// Its own memory holds the panels of weights, the panels of their gradient, and that gradient unpacked.
class ResidentProducts : Products {
 public:
  ResidentProducts(const Builder& builder, const Operands& operands, std::shared_ptr<const Lowering> lowering)
      : Products(operands, std::move(lowering), 1), alone_(builder.team().size() == 1) {
    const Index rows = std::max(kBlockRows, kBlockFloats / floats_per_row() / kBlockRows * kBlockRows);
    set_block_rows(std::min(rows + kBlockRows / 2, builder.max_batch() * shape_.rows_per_sample));
  }

  static void install(Step& step, const std::shared_ptr<const ResidentProducts>& self) {
    step.own.size = self->panels_ * self->weights_.size * (self->backward() ? 2 : 1);
    if (self->backward() && !self->alone_) step.own.size += self->operands_.weight_count;
    step.scratch.size = self->expanded_.size + self->spare_size();
    step.wanted_samples = divide_up(self->block_rows_ * 2 / 3, self->shape_.rows_per_sample);
    step.run = std::bind_front(&ResidentProducts::run, self);
    if (self->has_result()) step.open = std::bind_front(&ResidentProducts::open, self);
    if (self->backward()) {
      step.close = std::bind_front(&ResidentProducts::close, self);
      step.finish = std::bind_front(&ResidentProducts::finish, self);
    }
  }

 private:
  void open(const Step& step, Index worker) const {
    for (Index i = 0; i < panels_; ++i)
      lowering_->pack_weights(panel(i), weights_.at(step.own.of(worker), i), step.scratch.of(worker));
  }

  void run(const Step& step, const Slice& slice) const {
    float* own = step.own.of(slice.worker);
    float* scratch = step.scratch.of(slice.worker);
    const Stack<float> spare = spare_.at(scratch + expanded_.size);
    const Index rows = slice.count * shape_.rows_per_sample;
    const Index even_rows = std::min(block_rows_, round_up(divide_up(rows, divide_up(rows, block_rows_)), 8));
    for (Index first = 0; first < rows; first += even_rows) {
      const Block block{slice, first, std::min(even_rows, rows - first), expanded_.at(scratch)};
      lowering_->expand(block);
      for (Index i = 0; i < panels_; ++i) {
        if (backward())
          multiply_gradient(block, panel(i), weights_.at(own, panels_ + i), spare,
                            first > 0 || !slice.opening);
        if (has_result()) multiply_result(block, panel(i), weights_.at(own, i), spare);
      }
      lowering_->contract(block);
    }
  }

  [[nodiscard]] float* gradient_of(const Step& step, Index worker) const {
    return worker == 0 ? operands_.weights.gradient : weights_.at(step.own.of(worker), 2 * panels_).data;
  }

  void close(const Step& step, Index worker) const {
    for (Index i = 0; i < panels_; ++i) {
      lowering_->unpack_gradient(panel(i), weights_.at(step.own.of(worker), panels_ + i).read_only(),
                                 gradient_of(step, worker), false);
    }
  }

  void finish(const Step& step, Index workers) const {
    for (Index worker = 1; worker < workers; ++worker) {
      kernels::add_rows({.from = {gradient_of(step, worker)},
                         .to = {gradient_of(step, 0)},
                         .rows = 1,
                         .columns = operands_.weight_count});
    }
  }

  bool alone_;
};

// Many weights: the workers share a large block of samples, and each takes its own panels, preparing one just
// before it is used. Its own memory holds that panel and the spare.
class StreamedProducts : Products {
 public:
  StreamedProducts(const Builder& builder, const Operands& operands, std::shared_ptr<const Lowering> lowering)
      : Products(operands, std::move(lowering), builder.team().size()),
        team_(&builder.team()),
        call_(&builder.call()) {
    // Transformed weights would take several times the memory of the model.
    if (!builder.training() && shape_.matrices == 1) packed_.emplace(panels_ * weights_.size);
    const Index rows = std::max(kStreamedBlockRows, kStreamedBlockFloats / floats_per_row());
    const Index samples = std::clamp<Index>(rows / shape_.rows_per_sample, 1, builder.max_batch());
    set_block_rows(samples * shape_.rows_per_sample);
  }

  static void install(Step& step, const std::shared_ptr<StreamedProducts>& self) {
    step.whole_batch = true;
    step.own.size = self->weights_.size + self->spare_size();
    step.scratch.size = self->expanded_.size;
    step.run = std::bind_front(&StreamedProducts::run, self);
  }

 private:
  void run(const Step& step, const Slice& batch) {
    const Index blocks = divide_up(batch.count * shape_.rows_per_sample, block_rows_);
    for (Index i = 0; i < blocks; ++i) {
      const Share samples(batch.count, blocks, i);
      const Block block{batch, samples.first * shape_.rows_per_sample, samples.count * shape_.rows_per_sample,
                        expanded_.at(step.scratch.data)};
      if (expanded_.size > 0) for_each_part(block, &Lowering::expand);
      const Index workers = std::min(team_->size(), panels_);
      team_->run(workers, [&](Index worker) {
        const Share share(panels_, workers, worker);
        for (Index p = share.first; p < share.first + share.count; ++p)
          run_panel(block, p, step.own.of(worker));
      });
      if (expanded_.size > 0) for_each_part(block, &Lowering::contract);
      packed_version_ = call_->weights_version;
    }
  }

  // Parts are whole samples, so no two of them touch the same pixel.
  void for_each_part(const Block& block, void (Lowering::*method)(const Block&) const) const {
    const Index samples = block.count / shape_.rows_per_sample;
    const Index workers = std::min(team_->size(), samples);
    team_->run(workers, [&](Index worker) {
      const Share share(samples, workers, worker);
      Block part = block;
      part.first += share.first * shape_.rows_per_sample;
      part.count = share.count * shape_.rows_per_sample;
      part.expanded.data += (part.first - block.first) * block.expanded.pitch;
      (*lowering_.*method)(part);
    });
  }

  void run_panel(const Block& block, Index index, float* own) const {
    const Panel panel = this->panel(index);
    const Stack<float> packed = packed_ ? weights_.at(packed_->data(), index) : weights_.at(own);
    const Stack<float> spare = spare_.at(own + weights_.size);
    if (backward()) {
      const bool add = block.first > 0;
      const auto in_place = lowering_->unpacked(panel, operands_.weights.gradient);
      multiply_gradient(block, panel, in_place.value_or(packed), spare, in_place && add);
      if (!in_place) lowering_->unpack_gradient(panel, packed.read_only(), operands_.weights.gradient, add);
    }
    if (!has_result()) return;
    const auto in_place =
        block.count <= kFewRows ? lowering_->unpacked(panel, operands_.weights.value) : std::nullopt;
    const bool cached = packed_ && packed_version_ == call_->weights_version;
    if (!in_place && !cached) lowering_->pack_weights(panel, packed, spare.data);
    multiply_result(block, panel, in_place.value_or(packed), spare);
  }

  Team* team_;
  const Call* call_;
  std::optional<Arena> packed_;  // In inference, all panels, kept from call to call.
  Index packed_version_ = -1;
};

void add_product_step(Builder& builder, std::string name, const Operands& operands,
                      std::shared_ptr<const Lowering> lowering) {
  const ProductShape shape = lowering->shape();
  const Index prepared = shape.matrices * shape.depth * round_up(shape.columns, kernels::lanes());
  const Index passes = operands.input != nullptr && operands.target != nullptr ? 2 : 1;
  Step step{.name = std::move(name),
            .reads = {operands.source, operands.input},
            .writes = {operands.target},
            .work = prepared * shape.rows_per_sample * passes};
  const Index rows_per_worker = divide_up(builder.max_batch(), builder.team().size()) * shape.rows_per_sample;
  if (prepared > std::clamp(rows_per_worker * kKeptFloatsPerRow, kAlwaysKeptFloats, kMostKeptFloats)) {
    StreamedProducts::install(step,
                              std::make_shared<StreamedProducts>(builder, operands, std::move(lowering)));
  } else {
    ResidentProducts::install(step,
                              std::make_shared<ResidentProducts>(builder, operands, std::move(lowering)));
  }
  builder.add(std::move(step));
}

}  // namespace

Buffer* add_products(Builder& builder, const std::string& name, Buffer* x, const Convolution& layer,
                     const MakeLowering& lower) {
  Buffer* y = builder.buffer(layer.output_height, layer.output_width, layer.outputs);
  const Operands forward{.source = x, .target = y};
  add_product_step(builder, name, forward, lower(forward, false));
  builder.on_backward(y, {x}, true, [=, &builder] {
    const Operands backward{.source = builder.gradient(y),
                            .target = builder.new_gradient(x),
                            .input = builder.saved(x),
                            .weights = layer.weights,
                            .weight_count = layer.outputs * layer.patch_size()};
    add_product_step(builder, name + " backward", backward, lower(backward, true));
  });
  return y;
}

}  // namespace vega::native
