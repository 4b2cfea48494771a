#pragma once

// Small pipelines, and ways to compare what they leave.

#include <string>

#include "tests/support/program.hpp"
#include "vega/tensor.hpp"

namespace vega::test {

/// The steps `search` (BOHB), `prune` and `train` (2 ranks), for a small CNN with augmentation and dropout.
extern const std::string kMainJob;
/// The step `train`, for an MLP.
extern const std::string kTraining;
/// The step `search`: six random MLPs of two epochs.
extern const std::string kSearch;

/// Arguments that give `step` the callback `Trouble` with these parameters.
Words trouble(const std::string& step, const std::string& params);
Words operator+(Words first, const Words& second);

/// Of a step's first model.
Weights weights_of(const Workplace& place, const std::string& step, const std::string& id = "t");
Value performance_of(const Workplace& place, const std::string& step, const std::string& id = "t");

/// Whether two tasks have the same trials with the same scores, and the same weights to the bit.
testing::AssertionResult same_results(const Workplace& place, const Words& steps, const std::string& id,
                                      const std::string& other_id);

}  // namespace vega::test
