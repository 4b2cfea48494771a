#include "pipesteps/support/inputs.hpp"

#include <algorithm>
#include <ranges>

#include "pipesteps/support/imported.hpp"
#include "pipesteps/support/model_files.hpp"
#include "pipesteps/support/seen_samples.hpp"
#include "vega/refitter.hpp"
#include "vega/step_sections.hpp"
#include "vega/trainer.hpp"
#include "vega/yaml.hpp"

namespace vega::steps {
namespace {

namespace fs = std::filesystem;

class Finder {
 public:
  explicit Finder(const StepContext& step)
      : step_(step), model_(read_params<ModelSection>(step.section("model"), "model")) {
    if (!model_.refitter.is_null())
      static_cast<void>(step.factory.create<Refitter>(ClassSpec::flat(model_.refitter)));
    if (!model_.importer.is_null() && model_.imported.is_null())
      throw InputError(model_.importer.origin(), "there is no import_file for it to read");
  }

  [[nodiscard]] std::vector<Input> find(const InputParams& params) const {
    std::vector<Handover> models;
    std::string source;
    const Value& folder = params.models_folder.is_null() ? params.hps_folder : params.models_folder;
    if (!folder.is_null()) {
      models = models_in(folder);
      source = folder.as_string();
    } else if (inherits()) {
      models = step_.earlier.back().models;
      source = "the step " + step_.earlier.back().step;
    } else {
      models = {own_model()};
      source = "its own config";
    }
    std::vector<Input> inputs;
    for (Handover& model : models) {
      if (model.origin_step.empty()) model.origin_step = step_.name;
      if (!params.load_weights) model.weights.clear();
      inputs.push_back({model.id, recipe_for(model), model.origin_step, source});
    }
    if (step_.checking && folder.is_null() && inherits() && !step_.name.empty() &&
        !models.front().weights.empty())
      warn_of_seen_samples(step_, inputs.front().recipe.dataset, earlier_dataset(models.front()));
    return inputs;
  }

 private:
  [[nodiscard]] bool inherits() const {
    if (step_.earlier.empty() || step_.earlier.back().models.empty()) return false;
    const std::string& origin = step_.earlier.back().models.front().origin_step;
    return !model_.names_a_network() || step_.section("model") == step_.config[origin]["model"];
  }

  /// The earlier step in whose output a path lies, if any.
  [[nodiscard]] const StepOutput* producer_of(const Value& path) const {
    const fs::path inside = step_.task.expand(path.as_string()).lexically_relative(step_.task.output());
    if (inside.empty() || *inside.begin() == "..") return nullptr;
    const std::string name = *inside.begin();
    const auto found = std::ranges::find(step_.earlier, name, &StepOutput::step);
    if (found != step_.earlier.end()) return &*found;
    std::vector<std::string> names;
    std::ranges::transform(step_.earlier, std::back_inserter(names), &StepOutput::step);
    throw InputError(path.origin(), "no step named '{}' comes before this one{}", name, suggest(name, names));
  }

  /// What stands in for a file that an earlier step has yet to write.
  [[nodiscard]] const Handover* stand_in_for(const Value& path) const {
    const StepOutput* producer = producer_of(path);
    return step_.checking && producer != nullptr ? &producer->models.at(0) : nullptr;
  }

  [[nodiscard]] fs::path existing(const Value& path) const {
    fs::path expanded = step_.task.expand(path.as_string());
    if (!fs::exists(expanded)) throw InputError(path.origin(), "cannot find {}", expanded.string());
    return expanded;
  }

  [[nodiscard]] std::vector<Handover> models_in(const Value& folder) const {
    if (const StepOutput* producer = producer_of(folder)) return producer->models;
    std::vector<Handover> models;
    if (fs::is_directory(existing(folder))) models = read_model_files(existing(folder));
    if (models.empty())
      throw InputError(folder.origin(), "{} holds no desc_<id>.json or hps_<id>.json",
                       existing(folder).string());
    return models;
  }

  /// An earlier step's models come best first; another folder's have no order to choose by.
  [[nodiscard]] Handover one_model_in(const Value& folder) const {
    const std::vector<Handover> models = models_in(folder);
    if (models.size() > 1 && producer_of(folder) == nullptr) {
      throw InputError(folder.origin(), "this folder holds {} models; name the file of one", models.size());
    }
    return models.front();
  }

  [[nodiscard]] Handover own_model() const {
    if (!model_.imported.is_null()) return import_model(step_, model_, existing(model_.imported));
    if (!model_.description.is_null()) return {.description = model_.description};
    if (!model_.folder.is_null()) return one_model_in(model_.folder);
    if (model_.description_file.is_null())
      return {.description = Value().set_origin(step_.config[step_.name].origin())};
    if (const Handover* planned = stand_in_for(model_.description_file))
      return {.description = planned->description};
    return {.description = read_yaml(existing(model_.description_file))};
  }

  [[nodiscard]] Value hyperparameters_in(const Value& path) const {
    if (path.is_null()) return Value::Map{};
    if (const Handover* planned = stand_in_for(path)) return planned->hyperparameters.as_map();
    if (fs::is_directory(existing(path))) return one_model_in(path).hyperparameters.as_map();
    return read_hyperparameters(existing(path));
  }

  /// A step that takes over a model, and names no data, uses that of the steps before it.
  [[nodiscard]] Value dataset_for(const Handover& model) const {
    if (!step_.section("dataset").is_null() || model.origin_step == step_.name)
      return step_.section("dataset");
    return earlier_dataset(model);
  }

  [[nodiscard]] Value earlier_dataset(const Handover& model) const {
    bool refitted = false;
    for (const StepOutput& earlier : std::views::reverse(step_.earlier)) {
      const Value& sections = step_.config[earlier.step];
      refitted |= ClassSpec::flat(sections["pipe_step"]).type == Value("RefitPipeStep");
      if (const Value& dataset = sections["dataset"]; !dataset.is_null())
        return refitted ? after_refit(step_, dataset) : dataset;
      // A model of a step with tasks has its task's position as its id.
      if (const Value& tasks = sections.at_path("pipe_step.tasks");
          !tasks.is_null() && earlier.step == model.origin_step)
        return sections[Codec<std::vector<std::string>>::read(tasks).at(model.id)]["dataset"];
    }
    return {};
  }

  void choose_weights(Recipe& recipe, const Handover& model) const {
    const Handover* from = &model;
    if (model.weights.empty() && !model_.pretrained.is_null() && model.origin_step == step_.name) {
      from = stand_in_for(model_.pretrained);
      if (from == nullptr) recipe.weights = existing(model_.pretrained);
    }
    if (from != nullptr && !from->weights.empty()) {
      recipe.weights = from->weights;
      recipe.planned_shapes = from->planned_shapes;
    }
    // A head that an earlier step has trained under this very section is not drawn again.
    if (model.origin_step == step_.name ||
        step_.section("model") != step_.config[model.origin_step]["model"]) {
      recipe.fresh_prefixes = model_.head;
    }
  }

  [[nodiscard]] Recipe recipe_for(const Handover& model) const {
    Recipe recipe{.dataset = dataset_for(model),
                  .description = model.description.is_null() ? own_model().description : model.description,
                  .trainer = step_.section("trainer"),
                  .refitter = model_.refitter,
                  .hyperparameters = Value::Map{},
                  .seed = step_.settings.seed};
    if (recipe.trainer.is_null()) recipe.trainer.set_origin(step_.config[step_.name].origin());
    const Value& saved = recipe.trainer[recipe.trainer.contains("hps_file") ? "hps_file" : "hps_folder"];
    const Value chosen = merge(hyperparameters_in(saved), model.hyperparameters.as_map());
    recipe.trainer.erase("hps_file").erase("hps_folder");
    if (recipe.trainer_class(step_.factory).declares("python_command") &&
        !recipe.trainer.contains("python_command"))
      recipe.trainer.set("python_command", step_.settings.python_command);
    choose_weights(recipe, model);
    return with_settings(std::move(recipe), chosen, step_.factory);
  }

  const StepContext& step_;
  ModelSection model_;
};

}  // namespace

void InputParams::describe(Schema& s) {
  s.field("models_folder", models_folder, "Take the models in this folder, not those of the previous step.");
  s.field("hps_folder", hps_folder, "The same, for a folder that may hold only hyperparameters.");
  s.field("load_weights", load_weights, "Start from the weights that come with a model.");
  s.ignored({"alias"});
}

std::vector<Input> find_inputs(const StepContext& step, const InputParams& params) {
  return Finder(step).find(params);
}

Value identity_of(const StepContext& step) {
  Value identity = step.config[step.name];
  for (const char* split : {"common", "train", "val", "test"})
    identity.erase_path(fmt::format("dataset.{}.data_path", split));
  return identity;
}

}  // namespace vega::steps
