#include "builder.hpp"

#include <algorithm>

#include "vega/kernels/pointwise.hpp"

namespace vega::native {

Buffer* Builder::buffer(Index height, Index width, Index channels) {
  Buffer* padded = dense_buffer(height, width, channels);
  padded->pitch = kernels::pitch_for(channels);
  return padded;
}

Buffer* Builder::dense_buffer(Index height, Index width, Index channels) {
  return &program_.buffers.emplace_back(
      Buffer{.height = height, .width = width, .channels = channels, .pitch = channels});
}

Step& Builder::postpone_writer(const Buffer* y) {
  auto& steps = program_.steps;
  const auto writer = std::find_if(steps.rbegin(), steps.rend(),
                                   [&](const Step& step) { return std::ranges::count(step.writes, y) > 0; });
  std::rotate(writer.base() - 1, writer.base(), steps.end());
  return steps.back();
}

void Builder::on_backward(Buffer* y, const std::vector<Buffer*>& inputs, bool has_weights,
                          std::function<void()> emit) {
  if (!training_) return;
  if (has_weights || std::ranges::any_of(inputs, [&](const Buffer* x) { return wants_gradient(x); })) {
    differentiable_.insert(y);
    tape_.push_back({y, std::move(emit), parameters_end_});
  }
}

Buffer* Builder::saved(Buffer* x) {
  const auto recipe = recipes_.find(x);
  if (recipe == recipes_.end()) return x;
  if (!recomputed_.contains(x)) {
    recomputed_[x] = buffer_like(x);
    recipe->second(recomputed_[x]);
  }
  return recomputed_[x];
}

void Builder::add_gradient(const Buffer* x, Buffer* term) {
  if (term != nullptr && wants_gradient(x)) terms_[x].push_back(term);
}

Buffer* Builder::new_gradient(const Buffer* x) {
  Buffer* term = wants_gradient(x) ? buffer_like(x) : nullptr;
  add_gradient(x, term);
  return term;
}

void Builder::merge_terms(const Buffer* y, std::size_t most) {
  std::vector<Buffer*>& terms = terms_.at(y);
  while (terms.size() > most) {
    Buffer* a = terms.back();
    terms.pop_back();
    Buffer* b = terms.back();
    Buffer* sum = terms.back() = buffer_like(y);
    add({.name = "add gradients",
         .reads = {a, b},
         .writes = {sum},
         .run = [=](const Step&, const Slice& slice) {
           kernels::affine({.rows = a->rows(slice),
                            .pitch = a->pitch,
                            .x = a->at(slice),
                            .residual = b->at(slice),
                            .y = sum->at(slice)});
         }});
  }
}

Buffer* Builder::gradient(const Buffer* y) {
  merge_terms(y, 1);
  return terms_.at(y).front();
}

std::array<Buffer*, 2> Builder::gradient_terms(const Buffer* y) {
  merge_terms(y, 2);
  const std::vector<Buffer*>& terms = terms_.at(y);
  return {terms[0], terms.size() > 1 ? terms[1] : nullptr};
}

Program Builder::finish() {
  for (; !tape_.empty(); tape_.pop_back()) {
    if (program_.steps.size() > program_.backward_begin)
      program_.steps.back().completes_from = tape_.back().parameters_end;
    if (terms_.contains(tape_.back().y)) tape_.back().emit();
  }
  return std::move(program_);
}

}  // namespace vega::native
