#include "plugins/table/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <span>

namespace vega::table {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr std::string_view kNoBreakSpace = "\u00a0";
/// No number, date or special word is longer.
constexpr std::size_t kLongest = 64;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }

bool is_among(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](auto word) { return std::ranges::equal(text, word, {}, lower); });
}

/// These two remove the first of `words` that stands at that end of `text`, and tell whether one did.
bool take(std::string_view& text, Words words) {
  const auto* found = std::ranges::find_if(words, [&](auto word) { return text.starts_with(word); });
  if (found != words.end()) text.remove_prefix(found->size());
  return found != words.end();
}

bool take_last(std::string_view& text, Words words) {
  const auto* found = std::ranges::find_if(words, [&](auto word) { return text.ends_with(word); });
  if (found != words.end()) text.remove_suffix(found->size());
  return found != words.end();
}

std::string_view take_while(std::string_view& text, bool (*holds)(char)) {
  const std::string_view taken = text.substr(0, std::ranges::find_if_not(text, holds) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<double> finite_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// The digits before the decimal mark, without what groups them in threes.
std::optional<std::string> take_whole_part(std::string_view& text, NumberStyle style) {
  std::string digits(take_while(text, is_digit));
  if (digits.empty() || digits.size() > 3 || digits[0] == '0') return digits;
  const std::string_view other_mark = style.decimal == '.' ? "," : ".";
  while (take(text, {" ", kNoBreakSpace, "\u202f", "'", "’"}) ||
         (style.certain && take(text, {other_mark}))) {
    const std::string_view group = take_while(text, is_digit);
    if (group.size() != 3) return std::nullopt;
    digits += group;
  }
  return digits;
}

/// A field of a date, with the number of its digits: none for a month's name.
struct DateField {
  int value = 0;
  std::size_t digits = 0;
};

std::optional<DateField> take_digits(std::string_view& text, std::size_t most) {
  const std::string_view digits = take_while(text, is_digit);
  if (digits.empty() || digits.size() > most) return std::nullopt;
  DateField field{.digits = digits.size()};
  std::from_chars(digits.begin(), digits.end(), field.value);
  return field;
}

std::optional<DateField> take_date_field(std::string_view& text) {
  static constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                            "may",       "june",     "july",     "august",
                                                            "september", "october",  "november", "december"};
  const std::string_view word = take_while(text, is_letter);
  if (word.empty()) return take_digits(text, 4);
  for (int month = 0; month < std::ssize(kMonths) && word.size() >= 3; ++month) {
    if (is_among(word, {kMonths[month].substr(0, word.size())})) return DateField{month + 1};
  }
  return std::nullopt;
}

std::optional<double> take_day(std::string_view& text, DateOrder order) {
  std::array<DateField, 3> fields;
  const bool dotted = std::ranges::count(text, '.') >= 2;
  const bool spaced = text.find_first_of("-/.") == std::string_view::npos;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0 && !take(text, {". ", ", ", "-", "/", ".", " "})) return std::nullopt;
    const auto field = take_date_field(text);
    if (!field) return std::nullopt;
    fields[i] = *field;
  }
  auto [day, month, year] = fields;
  if (day.digits == 4) {
    std::swap(day, year);
  } else if (day.digits == 0 || (month.digits > 0 && !dotted && order == DateOrder::month_first)) {
    std::swap(day, month);
  }
  // Neither `1.2.24` nor `1 2 2024` need be a date.
  const bool short_year = year.digits == 2 && (!dotted || (day.digits == 2 && month.digits == 2));
  if ((year.digits != 4 && !short_year) || day.digits == 0 || (spaced && month.digits > 0))
    return std::nullopt;
  if (day.digits > 2 || month.digits > 2) return std::nullopt;
  // As POSIX has it.
  if (short_year) year.value += year.value < 69 ? 2000 : 1900;
  const std::chrono::year_month_day found = std::chrono::year(year.value) / month.value / day.value;
  if (!found.ok()) return std::nullopt;
  return std::chrono::sys_days(found).time_since_epoch().count();
}

/// Seconds to add for UTC.
std::optional<double> zone_shift(std::string_view text) {
  if (is_among(text, {"", "z", "utc", "gmt"})) return 0;
  const int sign = text.starts_with('-') ? 1 : -1;
  if (!take(text, {"+", "-"})) return std::nullopt;
  const auto first = take_digits(text, 4);
  const auto minutes = take(text, {":"}) ? take_digits(text, 2) : DateField{};
  if (!first || !minutes || !text.empty()) return std::nullopt;
  const int hours_and_minutes = first->digits > 2 ? first->value : (100 * first->value) + minutes->value;
  const int hours = hours_and_minutes / 100;
  return sign * 60 * ((60 * hours) + (hours_and_minutes % 100));
}

std::optional<double> seconds_of_day(std::string_view text) {
  auto hour = take_digits(text, 2);
  const auto minute = take(text, {":"}) ? take_digits(text, 2) : std::nullopt;
  if (!hour || !minute || hour->value > 24 || minute->value > 59) return std::nullopt;
  std::optional<double> second = 0;
  if (take(text, {":"}))
    second = finite_number(take_while(text, [](char c) { return is_digit(c) || c == '.'; }));
  text = trim(text);
  if (is_among(text, {"am", "pm"})) {
    hour->value = (hour->value % 12) + (lower(text[0]) == 'p' ? 12 : 0);
    text = {};
  }
  const auto shift = zone_shift(text);
  if (!second || *second > 61 || !shift) return std::nullopt;
  return (3600 * hour->value) + (60 * minute->value) + *second + *shift;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  while (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) {
    const Words spaces{" ", "\t", "\r", "\n", kNoBreakSpace};
    if (!take(text, spaces) && !take_last(text, spaces)) break;
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::string fold_name(std::string_view name) {
  std::string folded;
  while (!name.empty()) {
    if (take(name, {" ", "\t", "\r", "\n", kNoBreakSpace, ".", "-", "_"})) continue;
    folded += lower(name.front());
    name.remove_prefix(1);
  }
  return folded;
}

std::optional<double> plain_number(std::string_view text, char decimal) {
  if (text.empty() || text.size() > kLongest) return std::nullopt;
  if (text.size() > 1 && text[0] == '0' && is_digit(text[1])) return std::nullopt;
  if (decimal == '.') return finite_number(text);
  std::array<char, kLongest> copy;  // NOLINT(*-member-init): only what is written is read.
  std::ranges::transform(text, copy.begin(),
                         [=](char c) { return c == decimal ? '.' : (c == '.' ? '?' : c); });
  return finite_number({copy.data(), text.size()});
}

std::optional<double> spelled_number(std::string_view text, NumberStyle style) {
  const Words currencies{"$", "€", "£", "¥", "₹"};
  const Words minuses{"-", "−"};
  if (text.size() > kLongest) return std::nullopt;
  bool negative = text.starts_with('(') && text.ends_with(')');
  if (negative) text = text.substr(1, text.size() - 2);
  if (!take(text, {"+"})) negative = negative || take(text, minuses) || take_last(text, minuses);
  const bool percent = take_last(text, {"%"});
  if (take(text, currencies) || take_last(text, currencies)) negative = negative || take(text, minuses);
  text = trim(text);

  std::optional<std::string> plain = take_whole_part(text, style);
  if (!plain || (plain->empty() && !text.starts_with(style.decimal))) return std::nullopt;
  if (take(text, {std::string_view(&style.decimal, 1)})) {
    *plain += '.';
  } else if (text.starts_with('.')) {
    return std::nullopt;
  }
  *plain += text;
  // Dividing would round a second time.
  if (percent) *plain += "e-2";
  const auto value = finite_number(*plain);
  return value && negative ? -*value : value;
}

std::string_view unit_of(std::string_view text) {
  return trim(text.substr(text.find_last_of("0123456789") + 1));
}

std::string_view without_unit(std::string_view text, std::string_view unit) {
  take_last(text, {unit});
  return trim(text);
}

std::optional<bool> boolean(std::string_view text) {
  if (is_among(text, {"true", "yes", "t", "y"})) return true;
  if (is_among(text, {"false", "no", "f", "n"})) return false;
  return std::nullopt;
}

bool means_missing(std::string_view text) {
  return is_among(text, {"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "nat", "\\n"});
}

bool means_no_number(std::string_view text) {
  return means_missing(text) || is_among(text, {"none", "-", "--", "–", "—", ".", "n.a."});
}

std::optional<double> date(std::string_view text, DateOrder order) {
  constexpr double kSecondsInDay = 86400;
  if (text.size() > kLongest) return std::nullopt;
  const std::optional<double> day = take_day(text, order);
  if (!day || text.empty()) return day;
  const auto seconds = take(text, {"T", ", ", " "}) ? seconds_of_day(text) : std::nullopt;
  if (!seconds) return std::nullopt;
  return *day + (*seconds / kSecondsInDay);
}

}  // namespace vega::table
