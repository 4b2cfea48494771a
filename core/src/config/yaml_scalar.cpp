#include "config/yaml_scalar.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

namespace vega {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> spellings) {
  return std::ranges::find(spellings, text) != spellings.end();
}

template <class Number, class... Base>
std::optional<Number> parse_whole(std::string_view text, Base... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(&text.front(), end, number, base...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::optional<Value> parse_number(std::string text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.erase(0, 1);
  if (is_one_of(text, {".inf", ".Inf", ".INF"})) return sign * std::numeric_limits<double>::infinity();
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return std::numeric_limits<double>::quiet_NaN();
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;
  std::erase(text, '_');

  int base = text.starts_with('0') ? 8 : 10;
  std::string_view digits = text;
  if (text.size() > 2 && (text.starts_with("0x") || text.starts_with("0b"))) {
    base = text[1] == 'x' ? 16 : 2;
    digits.remove_prefix(2);
  }
  if (digits.starts_with('-')) return std::nullopt;
  if (const auto whole = parse_whole<std::int64_t>(digits, base)) return sign * *whole;
  if (text.find_first_of(".eE") == std::string::npos) return std::nullopt;
  if (const auto real = parse_whole<double>(text)) return sign * *real;
  return std::nullopt;
}

}  // namespace

Value resolve_plain_scalar(const std::string& text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return {};
  if (is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) return true;
  if (is_one_of(text, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) return false;
  return parse_number(text).value_or(text);
}

}  // namespace vega
