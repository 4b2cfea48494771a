#pragma once

#include "vega/predictor.hpp"

namespace vega::app {

struct PredictRequest {
  std::filesystem::path model;
  std::filesystem::path input;
  /// Empty for the standard output.
  std::filesystem::path output;
  std::vector<std::string> keep;
  PredictorOptions options;
};

void predict_command(const PredictRequest& request);

}  // namespace vega::app
