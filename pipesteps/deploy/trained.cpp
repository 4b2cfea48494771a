#include "pipesteps/deploy/trained.hpp"

#include <algorithm>

namespace vega::deploy {
namespace {

/// The earlier step that wrote these weights. Later ones may have passed them on.
const StepOutput* writer_of(const StepContext& step, const std::filesystem::path& weights) {
  const auto found = std::ranges::find_if(step.earlier, [&](const StepOutput& output) {
    return std::ranges::count(output.models, weights, &Handover::weights) > 0;
  });
  return found == step.earlier.end() ? nullptr : &*found;
}

}  // namespace

Value Trained::int8() const {
  const steps::Recipe& recipe = setup_.recipe();
  if (recipe.weights.extension() != ".safetensors" || !recipe.description["_arch_params"].is_null())
    return {};
  const auto metadata = read_safetensors(recipe.weights).metadata;
  return metadata.contains(kInt8Key) ? parse_json(metadata.at(kInt8Key)) : Value();
}

std::vector<steps::Input> find_trained(const StepContext& step, const steps::InputParams& params,
                                       const TaskState* state) {
  const Origin& origin = step.section("pipe_step").origin();
  std::vector<steps::Input> inputs = steps::find_inputs(step, params);
  for (steps::Input& input : inputs) {
    steps::Recipe& recipe = input.recipe;
    if (recipe.weights.empty() || !recipe.fresh_prefixes.empty()) {
      throw InputError(origin,
                       "this step needs a trained model; put a step that trains one first, or give "
                       "model.pretrained_model_file or model.onnx_file, without model.head");
    }
    if (recipe.dataset.is_null())
      throw InputError(origin, "this step needs a 'dataset', for the model's preprocessing and labels");
    if (const StepOutput* writer = state != nullptr ? writer_of(step, recipe.weights) : nullptr)
      recipe.in_search = state->steps.at(writer->step).searches;
  }
  return inputs;
}

}  // namespace vega::deploy
