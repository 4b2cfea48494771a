#pragma once

// Learning from the training rows what a column is, and how to encode it.

#include "plugins/table/encoding.hpp"

namespace vega::table {

using Rows = std::vector<std::int32_t>;

struct FitOptions {
  /// Those that centers and spreads are measured on.
  Rows scale_rows;
  std::vector<std::string> missing;
  std::optional<DateOrder> date_order;
  std::int64_t min_count = 1;
  std::int64_t max_categories = 1;
};

struct Verdict {
  Kind kind = Kind::category;
  /// Whether it is taken for categories although most of its cells are numbers or dates.
  bool mixed = false;
  /// Of numbers, if all have the same.
  std::string unit;
};

/// What the cells in `rows` are. A few stray words do not change that: `resolve` will name them.
Verdict infer_kind(const Frame& frame, std::size_t column, const Rows& rows,
                   std::span<const std::string> missing);

/// Completes `feature`, which has its name and kind, and resolves the column. Returns why the column is of no
/// use, or nothing.
std::string fit_feature(Feature& feature, Frame& frame, std::size_t column, const Rows& rows,
                        const FitOptions& options);

/// Whether a resolved column alone nearly always tells the target, which is a class's number or a value.
bool gives_away(const std::vector<double>& cells, const std::vector<double>& targets, Task task,
                const Rows& rows);

}  // namespace vega::table
