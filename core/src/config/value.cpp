#include "vega/value.hpp"

#include <algorithm>
#include <cmath>

namespace vega {
namespace {

const Value& null_value() {
  static const Value null;
  return null;
}

[[noreturn]] void throw_mismatch(const Value& value, std::string_view expected) {
  constexpr std::size_t kLongestShown = 80;
  std::string found = value.is_null() ? "nothing" : to_json(value);
  if (value.is_map()) found = "a map";
  if (found.size() > kLongestShown) found = found.substr(0, kLongestShown) + "...";
  throw InputError(value.origin(), "expected {}, got {}", expected, found);
}

template <class Entries>
auto find_entry(Entries& entries, std::string_view key) {
  return std::ranges::find(entries, key, &Value::Map::value_type::first);
}

}  // namespace

Value::Value() = default;
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value::~Value() = default;

Value& Value::operator=(Value other) noexcept {
  data_ = std::move(other.data_);
  origin_ = std::move(other.origin_);
  return *this;
}

bool Value::as_bool() const {
  if (!is_bool()) throw_mismatch(*this, "true or false");
  return std::get<bool>(data_);
}

std::int64_t Value::as_int() const {
  if (is_int()) return std::get<std::int64_t>(data_);
  const double* number = std::get_if<double>(&data_);
  if (number == nullptr || std::trunc(*number) != *number || std::abs(*number) >= 0x1p63) {
    throw_mismatch(*this, "a whole number");
  }
  return static_cast<std::int64_t>(*number);
}

double Value::as_double() const {
  if (!is_number()) throw_mismatch(*this, "a number");
  return is_int() ? static_cast<double>(as_int()) : std::get<double>(data_);
}

const std::string& Value::as_string() const {
  if (!is_string()) throw_mismatch(*this, "text");
  return std::get<std::string>(data_);
}

const Value::List& Value::as_list() const {
  static const List empty;
  if (is_null()) return empty;
  if (!is_list()) throw_mismatch(*this, "a list");
  return std::get<List>(data_);
}

const Value::Map& Value::as_map() const {
  static const Map empty;
  if (is_null()) return empty;
  if (!is_map()) throw_mismatch(*this, "a map of keys and values");
  return std::get<Map>(data_);
}

const Value& Value::operator[](std::string_view key) const {
  const auto found = find_entry(as_map(), key);
  return found == as_map().end() ? null_value() : found->second;
}

const Value& Value::at_path(std::string_view path) const {
  const std::size_t dot = path.find('.');
  return dot == std::string_view::npos ? (*this)[path]
                                       : (*this)[path.substr(0, dot)].at_path(path.substr(dot + 1));
}

const Value& Value::required(std::string_view key) const {
  const Value& value = (*this)[key];
  if (value.is_null()) throw InputError(origin(), "'{}' is required", key);
  return value;
}

bool Value::contains(std::string_view key) const { return find_entry(as_map(), key) != as_map().end(); }

std::vector<std::string> Value::keys() const {
  std::vector<std::string> names;
  for (const auto& [key, value] : as_map()) names.push_back(key);
  return names;
}

Value& Value::entry(std::string_view key, const Value& origin_if_new) {
  if (as_map().empty()) data_ = Map{};
  Map& entries = std::get<Map>(data_);
  const auto found = find_entry(entries, key);
  if (found != entries.end()) return found->second;
  Value& added = entries.emplace_back(key, Value()).second;
  added.origin_ = origin_if_new.origin_;
  return added;
}

Value& Value::set(std::string_view key, Value value) {
  Value& target = entry(key, value);
  target = std::move(value);
  return *this;
}

Value& Value::set_path(std::string_view path, Value value) {
  const std::size_t dot = path.find('.');
  if (dot == std::string_view::npos) return set(path, std::move(value));
  Value& parent = entry(path.substr(0, dot), value);
  parent = spelt_out(std::move(parent));
  if (!parent.is_null() && !parent.is_map()) {
    throw InputError(value.origin(), "'{}' is {}, which has no keys", path.substr(0, dot), to_json(parent));
  }
  parent.set_path(path.substr(dot + 1), std::move(value));
  return *this;
}

Value& Value::push_back(Value value) {
  if (as_list().empty()) data_ = List{};
  std::get<List>(data_).push_back(std::move(value));
  return *this;
}

Value& Value::erase(std::string_view key) {
  if (contains(key)) std::get<Map>(data_).erase(find_entry(std::get<Map>(data_), key));
  return *this;
}

Value& Value::erase_path(std::string_view path) {
  const std::size_t dot = path.find('.');
  if (dot == std::string_view::npos) return erase(path);
  if ((*this)[path.substr(0, dot)].is_map())
    entry(path.substr(0, dot), *this).erase_path(path.substr(dot + 1));
  return *this;
}

const Origin& Value::origin() const {
  static const Origin unknown;
  return origin_ ? *origin_ : unknown;
}

Value& Value::set_origin(Origin origin) {
  origin_ = std::make_shared<const Origin>(std::move(origin));
  return *this;
}

bool Value::operator==(const Value& other) const {
  if (is_number() && other.is_number() && is_int() != other.is_int()) return as_double() == other.as_double();
  if (!is_map() || !other.is_map()) return data_ == other.data_;
  const Map& theirs = other.as_map();
  if (as_map().size() != theirs.size()) return false;
  // Keys are nearly always in the same order, which keeps this linear.
  auto beside = theirs.begin();
  return std::ranges::all_of(as_map(), [&](const auto& ours) {
    const auto match = beside->first == ours.first ? beside : find_entry(theirs, ours.first);
    ++beside;
    return match != theirs.end() && match->second == ours.second;
  });
}

Value spelt_out(Value section) {
  if (!section.is_string()) return section;
  return Value(Value::Map{{"type", section}}).set_origin(section.origin());
}

Value merge(Value base, const Value& overlay) {
  base = spelt_out(std::move(base));
  if (!base.is_map() || !overlay.is_map()) return overlay;
  for (const auto& [key, value] : overlay.as_map()) base.set(key, merge(base[key], value));
  return base;
}

std::string format_as(const Value& value) { return value.is_string() ? value.as_string() : to_json(value); }

}  // namespace vega
