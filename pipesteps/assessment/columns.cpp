#include "pipesteps/assessment/columns.hpp"

#include <algorithm>

namespace vega::assessment {

std::vector<Column> columns_of(const DataSource& data) {
  const std::vector<InputSpec>& inputs = data.signature().inputs;
  std::vector<Column> columns;
  const Value recipe = data.input_recipe();
  std::vector<std::int64_t> filled(inputs.size());
  for (const Value& saved : recipe.at_path("reader.encoding.columns").as_list()) {
    // A table's numbers are its first input, and its categories its last.
    const bool category = saved.contains("categories");
    const std::size_t input = category ? inputs.size() - 1 : 0;
    const std::int64_t width = category ? 1 : std::ssize(saved["parts"].as_list());
    columns.push_back({saved["name"].as_string(), input, filled[input], width});
    filled[input] += width;
  }
  if (!columns.empty() && std::ranges::equal(filled, inputs, {}, {}, [](const InputSpec& input) {
        return element_count(input.shape);
      })) {
    return columns;
  }
  columns.clear();
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input].shape.size() != 1) continue;
    for (std::int64_t i = 0; i < inputs[input].shape.front(); ++i)
      columns.push_back({fmt::format("{}[{}]", inputs[input].name, i), input, i});
  }
  return columns;
}

}  // namespace vega::assessment
