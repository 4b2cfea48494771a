#pragma once

// What is generated from the declarations of parameters.

#include <string>

#include "vega/class_factory.hpp"

namespace vega {

/// A JSON Schema (draft 7) of the configs that name these classes. It judges one file by itself, so it asks
/// for no key that a `ref`, another file or a search may supply.
Value config_schema(const ClassFactory& factory);

/// Every section and class with its parameters, in Markdown.
std::string class_reference(const ClassFactory& factory);

}  // namespace vega
