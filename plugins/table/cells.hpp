#pragma once

// What the text of one cell means.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vega::table {

/// How a file writes its numbers.
struct NumberStyle {
  char decimal = '.';
  /// Whether the file or the config shows that. If not, `1,234` is no number, since it could be either of
  /// two.
  bool certain = false;
};

/// Without the spaces around it.
std::string_view trim(std::string_view text);
/// Only ASCII letters change.
std::string lower_case(std::string_view text);
/// A column's name in lower case, and without spaces, dots, hyphens and underscores.
std::string fold_name(std::string_view name);

/// A finite number as programs write it. Integers with leading zeros are not among those.
std::optional<double> plain_number(std::string_view text, char decimal);
/// Also as people do: `007`, `+3`, `1,234.5`, `$5`, `12%`, `7-` and `(7)`.
std::optional<double> spelled_number(std::string_view text, NumberStyle style);
/// What follows the last digit, as in `5 kg`.
std::string_view unit_of(std::string_view text);
std::string_view without_unit(std::string_view text, std::string_view unit);

std::optional<bool> boolean(std::string_view text);
/// Such as `NA` or `?`.
bool means_missing(std::string_view text);
/// Also such as `-` or `None`, which can be a category's name but cannot be a number.
bool means_no_number(std::string_view text);

enum class DateOrder : std::uint8_t { day_first, month_first };

/// Days since 1970 began, in UTC if the text has a zone. `order` decides what `01/02/2024` is.
std::optional<double> date(std::string_view text, DateOrder order);

}  // namespace vega::table
