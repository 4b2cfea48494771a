#pragma once

#include "vega/predictor.hpp"

namespace vega {

/// The text of a predictor's CSV file.
class PredictionCsv {
 public:
  /// A kept column with the name of another column is an InputError.
  PredictionCsv(const Predictor& predictor, const std::vector<std::string>& kept_names);

  [[nodiscard]] const std::string& header() const { return header_; }
  /// Overwrites `text`.
  void format(const Predicted& rows, std::string& text) const;

 private:
  std::int64_t width_;
  /// As cells. Empty in a regression.
  std::vector<std::string> labels_;
  std::string header_;
};

}  // namespace vega
