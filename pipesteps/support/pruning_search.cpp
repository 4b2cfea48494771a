#include "pipesteps/support/pruning_search.hpp"

#include <algorithm>

#include "pipesteps/support/setup.hpp"

namespace vega::steps {
namespace {

/// Vega describes the model in `search_space`, and names its weights and a callback in `trainer`.
void read_vega_form(const StepContext& step, Recipe& recipe, Value& space) {
  if (space.contains("modules")) recipe.description = std::exchange(space, Value::Map{}).erase("type");
  if (const Value& stem = recipe.trainer["init_model_file"]; !stem.is_null()) {
    std::filesystem::path file = step.task.expand(stem.as_string());
    if (!std::filesystem::is_regular_file(file) && file.extension() != ".pth") file += ".pth";
    if (!std::filesystem::exists(file)) throw InputError(stem.origin(), "cannot find {}", file.string());
    recipe.forget_weights();
    recipe.weights = file;
    recipe.trainer.erase("init_model_file");
  }
  if (const Value& given = recipe.trainer["callbacks"]; !given.is_null()) {
    Value::List callbacks = Codec<Value::List>::read(given);
    std::erase(callbacks, Value("PruneTrainerCallback"));
    recipe.trainer.set("callbacks", callbacks);
  }
}

}  // namespace

Value adapt_pruning_search(const StepContext& step, Input& input, ClassSpec& algorithm) {
  const bool by_percent = algorithm.type == Value("AutoPrune");
  const bool prunes = by_percent || algorithm.type == Value("PruneEA");
  Value space = prunes ? step.section("search_space") : step.config[step.name].required("search_space");
  Recipe& recipe = input.recipe;
  space = spelt_out(space);
  if (prunes) {
    read_vega_form(step, recipe, space);
    if (recipe.weights.empty()) {
      throw InputError(algorithm.type.origin(),
                       "there is no trained model to prune; put a step that trains one first, or give "
                       "model.pretrained_model_file");
    }
    const bool unnamed = space["type"].is_null() || space["type"] == Value("SearchSpace");
    if (unnamed && !space.contains("hyperparameters")) {
      space.set("type", "WidthSearchSpace").set_origin(algorithm.type.origin());
      const Value& range = algorithm.params["space_range"];
      if (by_percent) space.set("keep_percent", range.is_null() ? Value::List{50, 99} : range);
    }
  }

  const bool by_width = space["type"] == Value("WidthSearchSpace");
  if (recipe.weights.empty() || !(prunes || by_width || space["type"] == Value("PruneSearchSpace")))
    return space;
  if (!algorithm.params.contains("objective_keys")) {
    const TrainerTraits traits = Setup(step.factory, recipe).trainer().traits();
    if (traits.best_by) algorithm.params.set("objective_keys", Value::List{traits.best_by->name, "flops"});
  }
  const Value& epochs = recipe.trainer["epochs"];
  const Value& policy = algorithm.params["policy"];
  const bool budgeted = policy.is_map() && (policy.contains("max_epochs") || policy.contains("total_epochs"));
  if (epochs == Value(0) || (epochs.is_null() && !budgeted)) recipe.trainer.set("with_train", false);
  return space;
}

}  // namespace vega::steps
