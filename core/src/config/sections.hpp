#pragma once

#include <string>
#include <vector>

namespace vega {

inline const std::vector<std::string> kStepSections = {
    "pipe_step", "dataset", "model", "search_space", "search_algorithm", "trainer", "evaluator"};

}  // namespace vega
