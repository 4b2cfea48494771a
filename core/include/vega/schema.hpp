#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vega/value.hpp"

namespace vega {

/// How a C++ type is named, read from a config and shown as a default.
template <class T>
struct Codec;

#define VEGA_DECLARE_CODEC(Type, Name)         \
  template <>                                  \
  struct Codec<Type> {                         \
    static std::string name() { return Name; } \
    static Type read(const Value& value);      \
    static Value write(const Type& value);     \
  }
VEGA_DECLARE_CODEC(bool, "bool");
VEGA_DECLARE_CODEC(int, "int");
VEGA_DECLARE_CODEC(std::int64_t, "int");
VEGA_DECLARE_CODEC(double, "float");
VEGA_DECLARE_CODEC(std::string, "string");
VEGA_DECLARE_CODEC(std::filesystem::path, "path");
VEGA_DECLARE_CODEC(Value, "any");
#undef VEGA_DECLARE_CODEC

template <class T>
struct Codec<std::optional<T>> {
  static std::string name() { return Codec<T>::name(); }
  static std::optional<T> read(const Value& value) { return Codec<T>::read(value); }
  static Value write(const std::optional<T>& value) { return value ? Codec<T>::write(*value) : Value(); }
};

/// A lone value stands for a list of one.
template <class T>
struct Codec<std::vector<T>> {
  static std::string name() { return "list of " + Codec<T>::name(); }
  static std::vector<T> read(const Value& value) {
    if (!value.is_list()) return {Codec<T>::read(value)};
    std::vector<T> items;
    for (const Value& item : value.as_list()) items.push_back(Codec<T>::read(item));
    return items;
  }
  static Value write(const std::vector<T>& items) {
    Value list = Value::List{};
    for (const T& item : items) list.push_back(Codec<T>::write(item));
    return list;
  }
};

/// One parameter, as `vega list` shows it.
struct FieldInfo {
  std::string name;
  std::string type;
  Value default_value;
  std::string rule;
  std::string help;
  bool required = false;
  std::vector<std::string> aliases;
  /// The bounds and choices of `rule`, under JSON Schema's keywords.
  Value limits;
  /// See `Field::holds`.
  std::string holds;
};

/// All the keys that a section takes.
struct Declaration {
  std::vector<FieldInfo> fields;
  std::vector<std::string> ignored;
  std::vector<std::string> refused;
  bool takes_other_keys = false;

  [[nodiscard]] bool declares(std::string_view parameter) const;
};

/// The declaration of one parameter. Rules on a list hold for each of its items.
class Field {
 public:
  Field& required();
  Field& at_least(double low);
  Field& above(double low);
  Field& at_most(double high);
  Field& below(double high);
  Field& one_of(const std::vector<std::string>& choices);
  /// A path that must exist.
  Field& existing();
  /// Another spelling of the name.
  Field& alias(std::string name);
  /// Tells `vega schema` that a `Value` names a class of this kind, such as `loss`, in that kind's usual
  /// form.
  Field& holds(std::string_view kind);

 private:
  friend class Schema;
  [[nodiscard]] std::vector<std::string> spellings() const;
  Field& rule(std::string text, std::function<void(const Value&)> check);
  Field& bound(const char* words, const char* keyword, double limit, bool (*obeys)(double, double));

  FieldInfo info_;
  std::vector<std::function<void(const Value&)>> checks_;
  std::function<void(const Value&)> assign_;
};

/// The one declaration of a class's parameters, from which come parsing, checks and help:
///
///     struct Params {
///       int eta = 3;
///       void describe(Schema& s) { s.field("policy.eta", eta, "One in eta moves up.").at_least(2); }
///     };
class Schema {
 public:
  /// Binds a key, which may be dotted, to `target`. What `target` holds now is the default.
  template <class T>
  Field& field(std::string name, T& target, std::string help) {
    return add({std::move(name), Codec<T>::name(), Codec<T>::write(target), {}, std::move(help)},
               [&target](const Value& value) { target = Codec<T>::read(value); });
  }
  /// Keys that Vega's configs have and that change nothing here. Each gets one warning.
  void ignored(std::initializer_list<std::string_view> names);
  /// A key for a feature that is not supported. Any value but null or false is an error that gives `reason`.
  void refused(std::string name, std::string reason);
  /// Collects undeclared keys in `target`, where they would otherwise be errors.
  void rest(Value& target) { rest_ = &target; }

  /// Checks `section` and fills the targets. A null value counts as absent. `owner` is named in errors.
  void read(const Value& section, std::string_view owner) const;
  [[nodiscard]] std::vector<FieldInfo> fields() const;
  [[nodiscard]] Declaration declaration() const;

 private:
  Field& add(FieldInfo info, std::function<void(const Value&)> assign);
  void check_keys(const Value& section, const std::string& prefix, std::string_view owner) const;

  std::deque<Field> fields_;
  std::vector<std::string> ignored_;
  std::vector<std::pair<std::string, std::string>> refused_;
  Value* rest_ = nullptr;
};

template <class Params>
Declaration declaration_of() {
  Params defaults;
  Schema schema;
  defaults.describe(schema);
  return schema.declaration();
}

template <class Params>
Params read_params(const Value& section, std::string_view owner) {
  Params params;
  Schema schema;
  params.describe(schema);
  schema.read(section, owner);
  return params;
}

}  // namespace vega
