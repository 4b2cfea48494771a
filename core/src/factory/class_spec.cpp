#include "vega/class_factory.hpp"

namespace vega {
namespace {

Value type_of(const Value& section, std::string_view default_type) {
  if (section.is_string()) return section;
  if (!section["type"].is_null() || default_type.empty()) return section.required("type");
  return Value(default_type).set_origin(section.origin());
}

Value nothing_at(const Value& section) { return Value().set_origin(section.origin()); }

}  // namespace

ClassSpec ClassSpec::flat(const Value& section, std::string_view default_type) {
  return {type_of(section, default_type),
          section.is_string() ? nothing_at(section) : Value(section).erase("type")};
}

ClassSpec ClassSpec::nested(const Value& section, std::string_view default_type) {
  ClassSpec spec{type_of(section, default_type), nothing_at(section)};
  if (section.is_string()) return spec;
  for (const auto& [key, value] : section.as_map()) {
    if (key == "params") {
      spec.params = value;
    } else if (key != "type") {
      throw InputError(value.origin(),
                       "only 'type' and 'params' belong here, and parameters go under 'params'{}",
                       suggest(key, {"type", "params"}));
    }
  }
  return spec;
}

}  // namespace vega
