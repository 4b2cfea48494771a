#pragma once

#include <string>
#include <string_view>

namespace vega {

/// `text` as a cell of a CSV file. What a spreadsheet would run as a formula gets an apostrophe in front; a
/// signed number does not.
std::string csv_cell(std::string_view text);

}  // namespace vega
