#include "vega/csv.hpp"

#include <charconv>

namespace vega {
namespace {

bool is_signed_number(std::string_view text) {
  if (text.find_first_of("+-") != 0 || text.find_first_of("0123456789.") != 1) return false;
  double number = 0;
  return std::from_chars(text.data() + 1, text.data() + text.size(), number).ptr == text.data() + text.size();
}

}  // namespace

std::string csv_cell(std::string_view text) {
  // Spreadsheets may be set to trim spaces first.
  const bool formula = text.find_first_of("=+-@\t\r\n") <= text.find_first_not_of(' ') &&
                       text.find_first_not_of(' ') != std::string_view::npos && !is_signed_number(text);
  const bool quoted = text.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  std::string cell;
  if (quoted) cell += '"';
  if (formula) cell += '\'';
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  if (quoted) cell += '"';
  return cell;
}

}  // namespace vega
