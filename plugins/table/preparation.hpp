#pragma once

// From a table's files to samples.

#include <array>

#include "plugins/table/fitting.hpp"
#include "plugins/table/params.hpp"

namespace vega::table {

/// All that is known of a dataset but its rows.
struct Outline {
  Encoding encoding;
  Signature signature;
  /// By `Split`.
  std::array<std::int64_t, 3> sizes{};
  Boundaries boundaries;
};

/// Something that the user should know.
struct Note {
  std::string text;
  bool warns = false;
};

/// The rows of one file. The frame holds the features, resolved.
struct Examples {
  Frame frame;
  std::vector<double> targets;
};

struct PreparedTable {
  Outline outline;
  std::vector<Note> notes;
  /// By `Split`: its file, and its rows in that.
  std::array<std::shared_ptr<const Examples>, 3> examples;
  std::array<Rows, 3> rows;
};

Dialect dialect_of(const TableParams& params);
PreparedTable prepare(const TableParams& params, std::uint64_t seed);

/// The training rows of each class.
std::vector<std::int64_t> count_classes(const PreparedTable& table);
/// Into how many folds a search divides this table, unless told.
int default_folds(const Outline& outline);

}  // namespace vega::table
