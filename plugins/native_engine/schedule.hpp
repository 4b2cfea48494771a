// Turns a list of steps into phases, and gives every buffer its memory.
//
// A phase takes a few samples at a time through all of its steps, so that what one step writes is still in
// the cache when the next reads it. A buffer that no other phase needs never exists for the whole batch.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "arena.hpp"
#include "step.hpp"

namespace vega::native {

/// Steps in order, and the buffers that they name.
struct Program {
  std::deque<Buffer> buffers;
  std::deque<Step> steps;
  std::size_t backward_begin = 0;  ///< The steps from here on are the backward pass.
};

struct Phase {
  std::vector<Step*> steps;
  Index slice_samples = 1;
  Index workers = 1;
  std::vector<const Buffer*> streams;  ///< The buffers that it does not hold in the cache.
  float floats_per_product = 0;
};

class Schedule {
 public:
  Schedule(Program program, Index max_batch, Team& team);

  /// In floats.
  [[nodiscard]] Index memory_size() const { return arena_->size(); }

  void run_forward(Index batch) { run(std::span(phases_).first(backward_begin_), batch, {}); }
  /// `on_final`, if there is one, is as `Plan::on_gradients_final`.
  void run_backward(Index batch, const std::function<void(std::size_t)>& on_final = {}) {
    run(std::span(phases_).subspan(backward_begin_), batch, on_final);
  }

 private:
  void form_phases(std::size_t begin, std::size_t end);
  void place_memory();
  void run(std::span<const Phase> phases, Index batch, const std::function<void(std::size_t)>& on_final);

  Program program_;
  Index max_batch_;
  Team* team_;
  std::vector<Phase> phases_;
  std::size_t backward_begin_ = 0;
  std::unique_ptr<Arena> arena_;
};

}  // namespace vega::native
