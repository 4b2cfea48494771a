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

Field& Field::bound(const char* words, double limit, bool (*holds)(double, double)) {
  const std::string text = fmt::format("{} {}", words, limit);
  return rule(text, [=](const Value& value) {
    if (!holds(value.as_double(), limit)) throw InputError(value.origin(), "must be {}, got {}", text, value);
  });
}

Field& Field::at_least(double low) {
  return bound("at least", low, [](double number, double limit) { return number >= limit; });
}
Field& Field::above(double low) {
  return bound("above", low, [](double number, double limit) { return number > limit; });
}
Field& Field::at_most(double high) {
  return bound("at most", high, [](double number, double limit) { return number <= limit; });
}
Field& Field::below(double high) {
  return bound("below", high, [](double number, double limit) { return number < limit; });
}

Field& Field::one_of(const std::vector<std::string>& choices) {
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
  spellings_.push_back(std::move(name));
  return *this;
}

Field& Schema::add(FieldInfo info, std::function<void(const Value&)> assign) {
  Field& field = fields_.emplace_back();
  field.spellings_ = {info.name};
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

void Schema::check_keys(const Value& section, const std::string& prefix, std::string_view owner) const {
  std::vector<std::string> declared;
  for (const Field& field : fields_)
    declared.insert(declared.end(), field.spellings_.begin(), field.spellings_.end());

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
    for (const std::string& spelling : field.spellings_) {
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
