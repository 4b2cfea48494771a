#pragma once

#include <string_view>

#include "vega/schema.hpp"

namespace vega {

/// A reference to an entry of the schema's `definitions`.
Value definition(std::string_view name);

/// The JSON Schema of a map with these keys. A key that is declared several times may have any of its forms.
Value keys_schema(const Declaration& declared);

}  // namespace vega
