#pragma once

#include <functional>

#include "plugins/table/source.hpp"

namespace vega::table {

/// Some columns of a file, or of a block of it, in memory.
struct Frame {
  std::filesystem::path path;
  NumberStyle style;
  std::vector<std::string> names;
  std::vector<Column> columns;
  std::int64_t rows = 0;
  /// As `Block::place`.
  std::function<std::string(std::int64_t)> place;

  /// Throws an InputError against one cell.
  [[noreturn]] void refuse(std::int64_t row, std::size_t column, const std::string& cause) const;
};

/// The columns at `positions`, of a block that must outlive the frame.
Frame read_block(const Source& source, Block& block, const std::vector<std::size_t>& positions);
/// The same of all rows. The source was opened with `dialect`.
Frame read_frame(Source& source, const Dialect& dialect, const std::vector<std::size_t>& positions);

/// Runs `work(0)` to `work(count - 1)` side by side. Of several faults, that of the lowest index is thrown.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace vega::table
