#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "vega/value.hpp"

namespace vega {

/// Reads YAML or JSON as PyYAML would (YAML 1.1 scalars, anchors, `<<`), except that `1e-3` is a number and
/// a repeated key is an error. `source` names the text in origins, and `key` is the path of its root.
Value parse_yaml(const std::string& text, const std::string& source, const std::string& key = {});
Value read_yaml(const std::filesystem::path& file);

/// Text that reads back as the same values and types.
std::string to_yaml(const Value& value);

}  // namespace vega
