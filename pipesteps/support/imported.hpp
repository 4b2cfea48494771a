#pragma once

#include <string>
#include <vector>

#include "vega/pipe_step.hpp"

namespace vega::steps {

/// The model in `file`, the step's `model.onnx_file`, as a saved graph for the step's dataset. If `head`
/// covers the last layer, that gets the width which the data needs.
Handover import_model(const StepContext& step, const std::filesystem::path& file,
                      const std::vector<std::string>& head);

}  // namespace vega::steps
