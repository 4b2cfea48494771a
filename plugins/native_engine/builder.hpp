// Records the steps of the forward pass, and derives those of the backward pass from them.
#pragma once

#include <array>
#include <unordered_map>
#include <unordered_set>

#include "schedule.hpp"
#include "vega/rng.hpp"

namespace vega::native {

/// What the steps see of the call in progress.
struct Call {
  Index batch = 0;
  Rng rng{0};
  Index weights_version = 0;  ///< In inference, it changes whenever the weights may have.
};

/// Part of the plan's flat arrays, or null if the node lacks this weight.
struct Parameter {
  float* value = nullptr;
  float* gradient = nullptr;
};

class Builder {
 public:
  Builder(const Call& call, Team& team, Index max_batch, bool training)
      : call_(&call), team_(&team), max_batch_(max_batch), training_(training) {}

  [[nodiscard]] const Call& call() const { return *call_; }
  [[nodiscard]] Team& team() const { return *team_; }
  [[nodiscard]] Index max_batch() const { return max_batch_; }
  [[nodiscard]] bool training() const { return training_; }

  Buffer* buffer(Index height, Index width, Index channels);
  Buffer* buffer_like(const Buffer* other) { return buffer(other->height, other->width, other->channels); }
  /// One without padding, which only copies and direct convolutions can read.
  Buffer* dense_buffer(Index height, Index width, Index channels);

  void add(Step step) { program_.steps.push_back(std::move(step)); }

  /// Moves the step that writes `y`, which nothing may have read yet, to the end.
  Step& postpone_writer(const Buffer* y);

  /// The layers that follow use no parameters from this offset on.
  void reach_parameters(std::size_t end) { parameters_end_ = end; }
  /// Declares how `y` was made. If a gradient reaches `y` and there is something to train in or before the
  /// operation, `emit` is called in its turn to add the backward steps.
  void on_backward(Buffer* y, const std::vector<Buffer*>& inputs, bool has_weights,
                   std::function<void()> emit);
  /// Declares that `y` is cheaper to make again from `x` than to keep: `emit(copy)` adds the step that does
  /// it.
  /// This is ignored if `x` is not kept either.
  void on_recompute(Buffer* y, const Buffer* x, std::function<void(Buffer*)> emit) {
    if (!recipes_.contains(x)) recipes_[y] = std::move(emit);
  }

  /// The value that `x` had in the forward pass.
  Buffer* saved(Buffer* x);
  [[nodiscard]] bool wants_gradient(const Buffer* x) const { return differentiable_.contains(x); }
  void add_gradient(const Buffer* x, Buffer* term);
  /// A new term of the gradient of `x`, for the caller to write; null if none is wanted.
  Buffer* new_gradient(const Buffer* x);
  Buffer* gradient(const Buffer* y);
  /// The gradient as one term or two, for a caller that can add them on the way.
  std::array<Buffer*, 2> gradient_terms(const Buffer* y);

  /// Later steps belong to the backward pass.
  void begin_backward() { program_.backward_begin = program_.steps.size(); }
  /// Adds the backward steps, once the outputs have their gradients.
  Program finish();

 private:
  struct Taped {
    const Buffer* y;
    std::function<void()> emit;
    std::size_t parameters_end;
  };

  void merge_terms(const Buffer* y, std::size_t most);

  const Call* call_;
  Team* team_;
  Index max_batch_;
  bool training_;
  Program program_;
  std::size_t parameters_end_ = 0;
  std::vector<Taped> tape_;
  std::unordered_set<const Buffer*> differentiable_;
  std::unordered_map<const Buffer*, std::vector<Buffer*>> terms_;
  std::unordered_map<const Buffer*, std::function<void(Buffer*)>> recipes_;
  std::unordered_map<const Buffer*, Buffer*> recomputed_;
};

}  // namespace vega::native
