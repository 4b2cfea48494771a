#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "vega/error.hpp"

namespace vega {

/// A tree of settings, as YAML or JSON holds them. Copies are deep, and maps keep their order.
/// Each `as_*` throws an InputError that says where the value came from and what was expected.
class Value {
 public:
  using List = std::vector<Value>;
  using Map = std::vector<std::pair<std::string, Value>>;

  // NOLINTBEGIN(google-explicit-constructor): literals should read as values.
  Value();
  Value(bool flag) : data_(flag) {}
  template <std::integral Integer>
  Value(Integer number) : data_(static_cast<std::int64_t>(number)) {}
  Value(double number) : data_(number) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(std::string_view text) : data_(std::string(text)) {}
  Value(const char* text) : data_(std::string(text)) {}
  Value(List items) : data_(std::move(items)) {}
  Value(Map entries) : data_(std::move(entries)) {}
  // NOLINTEND(google-explicit-constructor)

  // Out of line, since the variant's would be compiled anew into every file that uses a value.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(Value other) noexcept;
  ~Value();

  template <class Range>
  static Value list_of(const Range& items) {
    return List(std::begin(items), std::end(items));
  }

  [[nodiscard]] bool is_null() const { return std::holds_alternative<std::monostate>(data_); }
  [[nodiscard]] bool is_bool() const { return std::holds_alternative<bool>(data_); }
  [[nodiscard]] bool is_int() const { return std::holds_alternative<std::int64_t>(data_); }
  [[nodiscard]] bool is_number() const { return is_int() || std::holds_alternative<double>(data_); }
  [[nodiscard]] bool is_string() const { return std::holds_alternative<std::string>(data_); }
  [[nodiscard]] bool is_list() const { return std::holds_alternative<List>(data_); }
  [[nodiscard]] bool is_map() const { return std::holds_alternative<Map>(data_); }

  [[nodiscard]] bool as_bool() const;
  /// Also takes a whole number that is written as `50.0`.
  [[nodiscard]] std::int64_t as_int() const;
  [[nodiscard]] double as_double() const;
  [[nodiscard]] const std::string& as_string() const;
  /// Null counts as an empty list or map.
  [[nodiscard]] const List& as_list() const;
  [[nodiscard]] const Map& as_map() const;

  /// The entry of a map under exactly this key, or a null value.
  const Value& operator[](std::string_view key) const;
  /// The entry under a dotted path such as `trainer.optimizer.type`, or a null value.
  [[nodiscard]] const Value& at_path(std::string_view path) const;
  /// The entry of a map, which must be there.
  [[nodiscard]] const Value& required(std::string_view key) const;
  [[nodiscard]] bool contains(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> keys() const;

  /// These turn a null value into the map or list that they need.
  Value& set(std::string_view key, Value value);
  Value& set_path(std::string_view path, Value value);
  Value& push_back(Value value);
  Value& erase(std::string_view key);
  Value& erase_path(std::string_view path);

  [[nodiscard]] const Origin& origin() const;
  Value& set_origin(Origin origin);

  /// Compares contents: not origins, not the order of keys, and 1 equals 1.0.
  bool operator==(const Value& other) const;

 private:
  Value& entry(std::string_view key, const Value& origin_if_new);

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Map> data_;
  std::shared_ptr<const Origin> origin_;
};

/// A bare name as the `{type: name}` that it stands for when keys are added to it; anything else as it is.
Value spelt_out(Value section);
/// `overlay` laid over `base`: maps merge at every depth, anything else replaces.
Value merge(Value base, const Value& overlay);

/// JSON on one line, or indented. Numbers that are not finite become null.
std::string to_json(const Value& value, int indent = -1);
/// Throws an InputError on text that is not JSON. Values get no origin.
Value parse_json(std::string_view text);
/// As `to_json`, but a string has no quotes. This is also how fmt prints a value.
std::string format_as(const Value& value);

}  // namespace vega
