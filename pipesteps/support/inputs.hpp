#pragma once

#include <string>
#include <vector>

#include "pipesteps/support/recipe.hpp"
#include "vega/pipe_step.hpp"

namespace vega::steps {

/// The keys of `pipe_step` that say where a step's models come from.
struct InputParams {
  Value models_folder;
  Value hps_folder;
  bool load_weights = true;

  void describe(Schema& s);
};

/// A model that a step starts from, with the step's own sections.
struct Input {
  TrialId id = 0;
  Recipe recipe;
  std::string origin_step;
  /// Where it came from, for the log.
  std::string source;
};

/// Those in a folder that the step names; else the previous step's, unless this one has a different `model`;
/// else that. There is at least one.
std::vector<Input> find_inputs(const StepContext& step, const InputParams& params);

/// The step's sections, less where its data lies: the data itself is compared.
Value identity_of(const StepContext& step);

}  // namespace vega::steps
