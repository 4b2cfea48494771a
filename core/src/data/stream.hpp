#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "data/chain.hpp"
#include "data/pictures.hpp"
#include "data/store.hpp"
#include "vega/data_source.hpp"

namespace vega::data {

/// What one pass reads, and how it makes batches of that.
struct Pass {
  const Signature& signature;
  /// One for each input.
  const std::vector<Chain>& chains;
  /// The inputs, and last the targets.
  std::vector<Column> columns;
  /// The index in the columns of each sample of the split.
  std::vector<std::int32_t> indices;
  /// Positions in `indices`, in the order of the pass.
  std::vector<std::int32_t> order;
  std::int64_t batch_size = 1;
  /// In place of the first column, where images differ in size.
  const Pictures* pictures = nullptr;
};

std::unique_ptr<BatchStream> make_stream(Pass pass, const StreamOptions& options);

}  // namespace vega::data
