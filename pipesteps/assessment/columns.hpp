#pragma once

#include <string>
#include <vector>

#include "vega/data_source.hpp"

namespace vega::assessment {

/// A column of the user's data, as a stretch of one of the model's inputs.
struct Column {
  std::string name;
  std::size_t input = 0;
  std::int64_t first = 0;
  std::int64_t width = 1;
};

/// A table's columns, or else each feature of a flat input. Images have none.
std::vector<Column> columns_of(const DataSource& data);

}  // namespace vega::assessment
