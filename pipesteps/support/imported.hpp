#pragma once

#include <string>
#include <vector>

#include "vega/pipe_step.hpp"

namespace vega::steps {

/// The saved graph of the ONNX `file` that `asked` names, for the step's dataset. If `head` covers the last
/// layer, that gets the width which the data needs.
Value describe_imported(const StepContext& step, const Value& asked, const std::filesystem::path& file,
                        const std::vector<std::string>& head);

}  // namespace vega::steps
