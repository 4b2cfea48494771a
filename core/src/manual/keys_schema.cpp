#include "manual/keys_schema.hpp"

#include <algorithm>
#include <map>

namespace vega {
namespace {

using Map = Value::Map;
using List = Value::List;

/// By dotted name.
using Leaves = std::vector<std::pair<std::string, Value>>;

Value one_or_list(const Value& item) {
  return Map{{"anyOf", List{item, Map{{"type", "array"}, {"items", item}}}}};
}

/// Null counts as absent, so every type takes it.
Value type_schema(std::string_view type, const FieldInfo& field) {
  constexpr std::string_view kList = "list of ";
  static const std::map<std::string_view, const char*> json_types = {
      {"bool", "boolean"}, {"int", "integer"}, {"float", "number"}, {"string", "string"}, {"path", "string"}};
  if (type.starts_with(kList)) return one_or_list(type_schema(type.substr(kList.size()), field));
  if (type == "int or pair") return one_or_list(type_schema("int", field));
  if (field.holds == "hyperparameter" || field.holds == "condition")
    return Map{{"type", List{"array", "null"}}, {"items", definition(field.holds)}};
  if (field.holds == "metric" || field.holds == "transform") return one_or_list(definition(field.holds));
  // Whatever stands beside a `$ref` is not read.
  if (!field.holds.empty()) return Map{{"allOf", List{definition(field.holds)}}};

  Value schema = field.limits.as_map();
  if (json_types.contains(type)) schema.set("type", List{json_types.at(type), "null"});
  if (schema.contains("enum")) schema.set("enum", Value(schema["enum"]).push_back({}));
  return schema;
}

Value field_schema(const FieldInfo& field) {
  Value schema = type_schema(field.type, field);
  schema.set("description", field.required ? field.help + " Required." : field.help);
  if (!field.default_value.is_null()) schema.set("default", field.default_value);
  return schema;
}

Value map_schema(const Leaves& leaves, bool takes_other_keys) {
  std::map<std::string, List> forms;
  std::map<std::string, Leaves> inside;
  for (const auto& [name, schema] : leaves) {
    if (const std::size_t dot = name.find('.'); dot != std::string::npos) {
      inside[name.substr(0, dot)].emplace_back(name.substr(dot + 1), schema);
    } else if (std::ranges::count(forms[name], schema) == 0) {
      forms[name].push_back(schema);
    }
  }
  for (const auto& [name, inner] : inside) forms[name].push_back(map_schema(inner, false));
  Map properties;
  for (const auto& [name, all] : forms)
    properties.emplace_back(name, all.size() == 1 ? all.front() : Value(Map{{"anyOf", all}}));
  return Map{{"type", List{"object", "null"}},
             {"properties", std::move(properties)},
             {"additionalProperties", takes_other_keys}};
}

}  // namespace

Value definition(std::string_view name) { return Map{{"$ref", fmt::format("#/definitions/{}", name)}}; }

Value keys_schema(const Declaration& declared) {
  Leaves leaves;
  for (const FieldInfo& field : declared.fields) {
    leaves.emplace_back(field.name, field_schema(field));
    for (const std::string& alias : field.aliases)
      leaves.emplace_back(alias, field_schema(field).set("doNotSuggest", true));
  }
  for (const std::string& name : declared.ignored)
    leaves.emplace_back(name, Map{{"description", "This key has no effect."}, {"doNotSuggest", true}});
  for (const std::string& name : declared.refused) {
    leaves.emplace_back(name, Map{{"description", "This is not supported."},
                                  {"enum", List{false, Value()}},
                                  {"doNotSuggest", true}});
  }
  return map_schema(leaves, declared.takes_other_keys);
}

}  // namespace vega
