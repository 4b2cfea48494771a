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

/// Throws `reason` against the first of these sections that the step has.
inline void refuse_sections(const StepContext& step, std::initializer_list<const char*> sections,
                            std::string_view reason) {
  for (const char* section : sections) {
    if (!step.section(section).is_null()) throw InputError(step.section(section).origin(), "{}", reason);
  }
}

/// Whether its best model is a trained one.
inline bool has_weights(const StepOutput& output) {
  return !output.models.empty() && !output.models.front().weights.empty();
}

/// The step's sections, less where its data lies: the data itself is compared.
Value identity_of(const StepContext& step);

}  // namespace vega::steps
