#pragma once

#include <chrono>

#include "plugins/trainer/checkpoint.hpp"

namespace vega::training {

/// A checkpoint inside a long epoch. The journal does not know of it, so it carries its own checksum.
class Bookmark {
 public:
  /// The batches of the epoch that are done, and the sum of their losses.
  struct Place {
    std::int64_t batches = 0;
    double loss = 0;
  };
  /// It can lie only at a multiple of this.
  static constexpr std::int64_t kBatchesApart = 64;

  /// `setting` is what else the epoch's batches depend on.
  Bookmark(std::filesystem::path folder, const Graph& graph, double interval, Value setting);

  /// Replaces `start` if there is a sound bookmark in the epoch that follows it.
  Place recall(Checkpoint& start);
  [[nodiscard]] bool due() const;
  void put(Checkpoint checkpoint, const Place& place);
  /// The epoch is over.
  void remove();

 private:
  std::filesystem::path folder_;
  const Graph& graph_;
  std::chrono::duration<double> interval_;
  Value setting_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  bool in_use_ = false;
};

}  // namespace vega::training
