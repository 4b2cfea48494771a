#pragma once

#include <functional>
#include <memory>

#include "vega/kernels/simd.hpp"

namespace vega::native {

using kernels::Index;

/// The share of `total` items that falls to one of `parts`.
struct Share {
  Index first;
  Index count;

  Share(Index total, Index parts, Index part)
      : first(total * part / parts), count(total * (part + 1) / parts - first) {}
};

/// A fixed number of workers. What a worker does depends on its number alone, not on the thread that runs it,
/// so results repeat.
class Team {
 public:
  explicit Team(Index size);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  [[nodiscard]] Index size() const { return size_; }

  /// Runs `task(0)` to `task(workers - 1)` side by side, with denormals flushed.
  void run(Index workers, const std::function<void(Index)>& task);

 private:
  struct Threads;
  Index size_;
  std::unique_ptr<Threads> threads_;
};

}  // namespace vega::native
