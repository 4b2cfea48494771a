#pragma once

#include "plugins/table/source.hpp"

namespace vega::table {

/// How a text file is laid out.
struct TextLayout {
  char separator = ',';
  std::vector<std::string> names;
  NumberStyle style;
  /// Where the first row of data begins.
  std::size_t start = 0;
  /// Whether its first rows have any.
  bool has_numbers = false;
};

/// A rule is a line such as `-----`, which some programs print below the header.
bool is_blank_or_rule(std::string_view cell);

/// Judges by `head`, the first lines of the file `path`.
TextLayout find_layout(std::string_view head, const Dialect& dialect, const std::filesystem::path& path);

}  // namespace vega::table
