#pragma once

#include <string>

#include "vega/class_factory.hpp"

namespace vega {

/// Opens the dataset of `{section, seed, searches, cache}`, and returns its fingerprint.
std::string open_data(const ClassFactory& factory, const Value& need, int threads);

}  // namespace vega
