#pragma once

#include "vega/pipe_step.hpp"
#include "vega/step_sections.hpp"

namespace vega::steps {

/// The model in `file`, the step's `model.import_file`, as a saved graph for the step's dataset. If `head`
/// covers the last layer, that gets the width which the data needs.
Handover import_model(const StepContext& step, const ModelSection& model, const std::filesystem::path& file);

}  // namespace vega::steps
