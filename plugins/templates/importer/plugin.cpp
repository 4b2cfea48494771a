#include <algorithm>
#include <sstream>

#include "vega/files.hpp"
#include "vega/importer.hpp"
#include "vega/plugin.hpp"
#include "vega/weights_file.hpp"

namespace {

/// From lines of `bias, weight, weight, ...`, one for each output, after a line of names.
vega::Weights read_coefficients(std::string_view content) {
  std::istringstream lines{std::string(content)};
  std::string line;
  std::getline(lines, line);
  const std::int64_t features = std::ranges::count(line, ',');
  std::vector<std::vector<float>> rows;
  while (std::getline(lines, line)) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream cells(line);
    std::vector<float>& row = rows.emplace_back();
    for (float number = 0; cells >> number;) row.push_back(number);
    if (!cells.eof() || std::ssize(row) != features + 1)
      throw vega::InputError(fmt::format("line {}: expected {} numbers", rows.size() + 1, features + 1));
  }
  if (rows.empty() || features == 0) throw vega::InputError("there are no coefficients");
  vega::Tensor weight(vega::DType::f32, {std::ssize(rows), features});
  vega::Tensor bias(vega::DType::f32, {std::ssize(rows)});
  for (std::int64_t output = 0; output < std::ssize(rows); ++output) {
    bias.as<float>()[output] = rows[output][0];
    std::copy_n(&rows[output][1], features, weight.row<float>(output).begin());
  }
  return {{"linear.weight", weight}, {"linear.bias", bias}};
}

/// A linear or logistic regression, as a table of its coefficients.
class LinearModel final : public vega::Importer {
 public:
  [[nodiscard]] vega::Model read(const std::filesystem::path& file,
                                 const vega::Shape& /*sample*/) const override {
    vega::Model model;
    try {
      model.weights = read_coefficients(vega::read_file(file));
    } catch (const vega::InputError& error) {
      throw vega::InputError({file}, "{}", error.what());
    }
    const vega::Shape& shape = model.weights.at("linear.weight").shape;
    const vega::NodeId input = model.graph.add("input", vega::op::Input{.shape = {shape[1]}});
    model.graph.set_outputs({model.graph.add("linear", vega::op::Linear{shape[0]}, {input})});
    return model;
  }
};

class Coefficients final : public vega::WeightsReader {
 public:
  [[nodiscard]] bool recognises(std::string_view content) const override {
    return content.starts_with("intercept,");
  }
  [[nodiscard]] vega::Weights read(std::string_view content,
                                   const std::filesystem::path& /*file*/) const override {
    return read_coefficients(content);
  }
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Importer, LinearModel>("MyClass",
                                            "A linear model, from a CSV file of its coefficients.");
  registry.add<vega::WeightsReader, Coefficients>("MyClass", "The weights in that file.");
}
