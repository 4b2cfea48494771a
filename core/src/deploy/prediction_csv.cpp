#include "deploy/prediction_csv.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "vega/csv.hpp"
#include "vega/error.hpp"

namespace vega {

PredictionCsv::PredictionCsv(const Predictor& predictor, const std::vector<std::string>& kept_names)
    : width_(predictor.width()) {
  std::vector<std::string> names = {"prediction"};
  for (std::int64_t i = 0; i < width_; ++i) {
    if (predictor.signature().task == Task::classification) {
      labels_.push_back(csv_cell(predictor.label(i)));
      names.push_back("probability_" + predictor.label(i));
    } else if (i > 0) {
      names.push_back(fmt::format("prediction_{}", i));
    }
  }
  for (const std::string& name : kept_names) {
    if (std::ranges::find(names, name) != names.end())
      throw InputError(fmt::format("cannot keep '{}': the output has a column of that name already", name));
    names.push_back(name);
  }
  for (const std::string& name : names) header_ += csv_cell(name) + ',';
  header_.back() = '\n';
}

void PredictionCsv::format(const Predicted& rows, std::string& text) const {
  // More than a float has, since the target's shift adds leading digits that the model does not compute.
  constexpr int kValueDigits = 12;
  std::array<char, 32> number{};
  text.clear();
  for (std::int64_t row = 0; row < rows.size; ++row) {
    if (!labels_.empty()) (text += labels_[rows.classes[row]]) += ',';
    for (const double value : std::span(rows.values).subspan(row * width_, width_)) {
      char* end =
          labels_.empty()
              ? std::to_chars(number.begin(), number.end(), value, std::chars_format::general, kValueDigits)
                    .ptr
              : fmt::format_to(number.data(), FMT_COMPILE("{}"), static_cast<float>(value));
      *end++ = ',';
      text.append(number.data(), end - number.data());
    }
    for (const std::vector<std::string>& column : rows.kept) (text += csv_cell(column[row])) += ',';
    text.back() = '\n';
  }
}

}  // namespace vega
