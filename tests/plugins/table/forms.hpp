#pragma once

// A made-up table, and the ways in which people save or damage it.

#include <map>
#include <string>
#include <vector>

namespace vega::test {

/// The header, then the rows.
using Cells = std::vector<std::vector<std::string>>;

/// Columns of each kind: `height`, `age` (with gaps), `city`, `member`, `joined`. From those follow the class
/// `plan` and the value `spend`.
Cells customers(int rows, int seed = 0);
/// With a further column at the end.
Cells with_column(Cells cells, const std::string& name,
                  std::string (*cell)(const std::vector<std::string>& row, int index));
std::string csv(const Cells& cells, const std::string& separator = ",", const std::string& line_end = "\n");

/// Files that mean what `csv(cells)` does, by what is special about them.
std::map<std::string, std::string> messy_forms(const Cells& cells);

struct Unreadable {
  std::string content;
  /// What the message must say, when the target is `plan`.
  std::vector<std::string> phrases;
};
std::vector<Unreadable> unreadable_files();

}  // namespace vega::test
