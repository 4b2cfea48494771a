#include "vega/schema.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "vega/log.hpp"

namespace vega {

namespace fs = std::filesystem;

bool Codec<bool>::read(const Value& value) { return value.as_bool(); }
Value Codec<bool>::write(const bool& value) { return value; }
int Codec<int>::read(const Value& value) {
  if (!std::in_range<int>(value.as_int())) throw InputError(value.origin(), "{} is too large", value);
  return static_cast<int>(value.as_int());
}
Value Codec<int>::write(const int& value) { return value; }
std::int64_t Codec<std::int64_t>::read(const Value& value) { return value.as_int(); }
Value Codec<std::int64_t>::write(const std::int64_t& value) { return value; }
double Codec<double>::read(const Value& value) {
  if (std::isnan(value.as_double())) throw InputError(value.origin(), "expected a number, got NaN");
  return value.as_double();
}
Value Codec<double>::write(const double& value) { return value; }
std::string Codec<std::string>::read(const Value& value) { return value.as_string(); }
Value Codec<std::string>::write(const std::string& value) { return value.empty() ? Value() : value; }
fs::path Codec<fs::path>::read(const Value& value) { return value.as_string(); }
Value Codec<fs::path>::write(const fs::path& value) { return Codec<std::string>::write(value.string()); }
Value Codec<Value>::read(const Value& value) { return value; }
Value Codec<Value>::write(const Value& value) { return value; }

bool Declaration::declares(std::string_view parameter) const {
  return std::ranges::count(fields, parameter, &FieldInfo::name) > 0;
}

Field& Field::required() {
  info_.required = true;
  info_.default_value = {};
  return *this;
}

Field& Field::rule(std::string text, std::function<void(const Value&)> check) {
  info_.rule += (info_.rule.empty() ? "" : ", ") + std::move(text);
  checks_.push_back(std::move(check));
  return *this;
}

Field& Field::bound(const char* words, const char* keyword, double limit, bool (*obeys)(double, double)) {
  info_.limits.set(keyword, limit);
  const std::string text = fmt::format("{} {}", words, limit);
  return rule(text, [=](const Value& value) {
    if (!obeys(value.as_double(), limit)) throw InputError(value.origin(), "must be {}, got {}", text, value);
  });
}

Field& Field::at_least(double low) {
  return bound("at least", "minimum", low, [](double number, double limit) { return number >= limit; });
}
Field& Field::above(double low) {
  return bound("above", "exclusiveMinimum", low, [](double number, double limit) { return number > limit; });
}
Field& Field::at_most(double high) {
  return bound("at most", "maximum", high, [](double number, double limit) { return number <= limit; });
}
Field& Field::below(double high) {
  return bound("below", "exclusiveMaximum", high, [](double number, double limit) { return number < limit; });
}

Field& Field::one_of(const std::vector<std::string>& choices) {
  info_.limits.set("enum", Value::list_of(choices));
  return rule(fmt::format("one of {}", fmt::join(choices, ", ")), [=](const Value& value) {
    if (std::ranges::find(choices, value.as_string()) != choices.end()) return;
    throw InputError(value.origin(), "'{}' is not a valid choice{}", value,
                     suggest(value.as_string(), choices));
  });
}

Field& Field::existing() {
  return rule("must exist", [](const Value& value) {
    std::error_code error;
    if (fs::exists(fs::status(value.as_string(), error))) return;
    throw InputError(value.origin(), "cannot find {}: {}", value, error.message());
  });
}

Field& Field::alias(std::string name) {
  info_.aliases.push_back(std::move(name));
  return *this;
}

Field& Field::holds(std::string_view kind) {
  info_.holds = kind;
  return *this;
}

std::vector<std::string> Field::spellings() const {
  std::vector<std::string> names = info_.aliases;
  names.insert(names.begin(), info_.name);
  return names;
}

Field& Schema::add(FieldInfo info, std::function<void(const Value&)> assign) {
  Field& field = fields_.emplace_back();
  field.info_ = std::move(info);
  field.assign_ = std::move(assign);
  return field;
}

void Schema::ignored(std::initializer_list<std::string_view> names) {
  ignored_.insert(ignored_.end(), names.begin(), names.end());
}

void Schema::refused(std::string name, std::string reason) {
  refused_.emplace_back(std::move(name), std::move(reason));
}

std::vector<FieldInfo> Schema::fields() const {
  std::vector<FieldInfo> infos;
  infos.reserve(fields_.size());
  for (const Field& field : fields_) infos.push_back(field.info_);
  return infos;
}

Declaration Schema::declaration() const {
  Declaration declared{.fields = fields(), .ignored = ignored_, .takes_other_keys = rest_ != nullptr};
  for (const auto& [name, reason] : refused_) declared.refused.push_back(name);
  return declared;
}

void Schema::check_keys(const Value& section, const std::string& prefix, std::string_view owner) const {
  std::vector<std::string> declared;
  for (const Field& field : fields_) std::ranges::move(field.spellings(), std::back_inserter(declared));

  for (const auto& [key, value] : section.as_map()) {
    const std::string path = prefix + key;
    const bool dotted = key.find('.') != std::string::npos;
    const auto is_inside = [&](const std::string& name) { return name.starts_with(path + "."); };
    const auto refusal = std::ranges::find(refused_, path, &decltype(refused_)::value_type::first);
    if (!dotted && std::ranges::find(declared, path) != declared.end()) continue;
    if (std::ranges::find(ignored_, path) != ignored_.end()) {
      log::warn_once(value.origin(), "this key has no effect");
    } else if (refusal != refused_.end()) {
      if (!value.is_null() && value != Value(false)) throw InputError(value.origin(), "{}", refusal->second);
    } else if (!dotted &&
               (std::ranges::any_of(declared, is_inside) || std::ranges::any_of(ignored_, is_inside))) {
      check_keys(value, path + ".", owner);
    } else if (rest_ != nullptr && prefix.empty()) {
      rest_->set(key, value);
    } else if (dotted) {
      throw InputError(value.origin(), "{} has no such key; write a dotted name as nested maps", owner);
    } else {
      // A key that stands at the wrong level is best matched with its right place.
      const auto elsewhere = std::ranges::find_if(
          declared, [&](const std::string& name) { return name == key || name.ends_with("." + key); });
      if (elsewhere != declared.end()) {
        throw InputError(value.origin(), "{} has no such key here; did you mean '{}'?", owner, *elsewhere);
      }
      std::vector<std::string> beside;
      for (const std::string& name : declared) {
        if (!name.starts_with(prefix)) continue;
        std::string part = name.substr(prefix.size(), name.find('.', prefix.size()) - prefix.size());
        if (std::ranges::find(beside, part) == beside.end()) beside.push_back(std::move(part));
      }
      throw InputError(value.origin(), "{} has no such key{}", owner, suggest(key, beside));
    }
  }
}

void Schema::read(const Value& section, std::string_view owner) const {
  if (rest_ != nullptr) rest_->set_origin(section.origin());
  check_keys(section, "", owner);
  for (const Field& field : fields_) {
    const Value* given = nullptr;
    for (const std::string& spelling : field.spellings()) {
      const Value& value = section.at_path(spelling);
      if (value.is_null()) continue;
      if (given != nullptr && value != *given) {
        throw InputError(value.origin(), "this is another name for '{}', which is {}", field.info_.name,
                         *given);
      }
      given = &value;
    }
    if (given == nullptr) {
      if (field.info_.required) throw InputError(section.origin(), "{} needs '{}'", owner, field.info_.name);
      continue;
    }
    field.assign_(*given);
    for (const auto& check : field.checks_) {
      if (given->is_list()) {
        std::ranges::for_each(given->as_list(), check);
      } else {
        check(*given);
      }
    }
  }
}

}  // namespace vega
