#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>

#include "config/yaml_scalar.hpp"
#include "vega/yaml.hpp"

namespace vega {
namespace {

/// With the dot that PyYAML needs to see a float.
std::string float_text(double number) {
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number > 0 ? ".inf" : "-.inf";
  std::string text = fmt::format("{}", number);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

void emit_text(YAML::Emitter& out, const std::string& text) {
  if (text == "<<" || !resolve_plain_scalar(text).is_string()) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Value& value) {
  if (value.is_map()) {
    out << YAML::BeginMap;
    for (const auto& [key, item] : value.as_map()) {
      emit_text(out << YAML::Key, key);
      emit(out << YAML::Value, item);
    }
    out << YAML::EndMap;
  } else if (value.is_list()) {
    if (std::ranges::none_of(value.as_list(), &Value::is_map)) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (const Value& item : value.as_list()) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    emit_text(out, value.as_string());
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << (value.is_bool() || value.is_int() ? to_json(value) : float_text(value.as_double()));
  }
}

}  // namespace

std::string to_yaml(const Value& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace vega
