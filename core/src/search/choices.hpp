#pragma once

#include <string>

#include "vega/value.hpp"

namespace vega {

/// Text that is the same for two values exactly when they compare equal.
std::string identity_of(const Value& value);

/// `value` with `origin` at every depth.
Value with_origin(const Value& value, const Origin& origin);

/// The choices that a category's `range`, `generator` and `sample_num` stand for.
Value::List expand_choices(const Value& range, const std::string& generator, const Value& sample_num);

}  // namespace vega
