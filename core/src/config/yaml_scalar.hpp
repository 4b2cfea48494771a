#pragma once

#include <string>

#include "vega/value.hpp"

namespace vega {

/// What an unquoted scalar means: null, a flag, a number or text.
Value resolve_plain_scalar(const std::string& text);

}  // namespace vega
