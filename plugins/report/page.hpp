#pragma once

#include <string_view>

namespace vega::report {

/// The report's HTML, with `@DATA@` where its JSON belongs.
std::string_view page();

}  // namespace vega::report
