#pragma once

#include <string_view>

#include "vega/schema.hpp"

namespace vega {

/// The keys that stand beside `type` for every class of a kind, and that the class itself never sees.
Declaration keys_beside_type(std::string_view kind);

/// Whether a config gives the kind's parameters under `params`.
bool nests_params(std::string_view kind);

}  // namespace vega
