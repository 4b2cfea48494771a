#pragma once

#include "plugins/onnx_format/document.hpp"
#include "vega/model.hpp"
#include "vega/schema.hpp"

namespace vega::onnx_format {

struct ExportOptions {
  int opset = 17;
  std::vector<std::string> int8_layers;
  Value ranges;

  void describe(Schema& s);
};

/// With batch norm folded and a free batch size. Images are in PyTorch's order.
Document lower(const Model& model, const ExportOptions& options);

}  // namespace vega::onnx_format
