#pragma once

#include <string>
#include <vector>

#include "vega/tensor.hpp"
#include "vega/value.hpp"

namespace vega::datasets {

/// What `Dataset::reader` gives for images of one `shape` in files of `format`: idx, cifar10 or cifar100. A
/// folder stands for its test file, which has one of the `names` in one of the `places`.
Value record_reader(const std::string& format, const Shape& shape, const std::vector<std::string>& places,
                    const std::vector<std::string>& names);

}  // namespace vega::datasets
