#include "pipesteps/support/model_files.hpp"

#include <charconv>
#include <set>

#include "vega/files.hpp"
#include "vega/yaml.hpp"

namespace vega::steps {
namespace {

namespace fs = std::filesystem;

void flatten(const Value& section, const std::string& prefix, Value& flat) {
  for (const auto& [key, value] : section.as_map()) {
    if (value.is_map()) {
      flatten(value, prefix + key + ".", flat);
    } else {
      flat.set(prefix + key, value);
    }
  }
}

std::set<TrialId> ids_in(const fs::path& folder) {
  std::set<TrialId> ids;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    const std::string name = file.filename();
    TrialId id = 0;
    std::from_chars(name.data() + name.find('_') + 1, name.data() + name.size(), id);
    if (file == model_file(folder, "desc", id) || file == model_file(folder, "hps", id)) ids.insert(id);
  }
  return ids;
}

}  // namespace

fs::path model_file(const fs::path& folder, std::string_view stem, TrialId id, std::string_view extension) {
  return folder / fmt::format("{}_{}{}", stem, id, extension);
}

void write_model_files(const fs::path& folder, const Handover& model, const Metrics& performance) {
  const auto write = [&](std::string_view stem, const Value& content) {
    write_file(model_file(folder, stem, model.id), to_json(content, 2) + "\n");
  };
  Value nested = Value::Map{};
  for (const auto& [key, value] : model.hyperparameters.as_map()) nested.set_path(key, value);
  if (!model.description.is_null()) write("desc", model.description);
  write("hps", nested);
  write("performance", to_value(performance));
}

Value read_hyperparameters(const fs::path& file) {
  Value flat = Value::Map{};
  flatten(read_yaml(file), "", flat);
  return flat.erase("trainer.epochs").erase("trainer.checkpoint_path");
}

std::vector<Handover> read_model_files(const fs::path& folder) {
  std::vector<Handover> models;
  for (const TrialId id : ids_in(folder)) {
    Handover& model = models.emplace_back(Handover{.id = id});
    if (const fs::path file = model_file(folder, "desc", id); fs::exists(file))
      model.description = read_yaml(file);
    if (const fs::path file = model_file(folder, "hps", id); fs::exists(file))
      model.hyperparameters = read_hyperparameters(file);
    for (const char* extension : {".pth", ".safetensors"}) {
      if (const fs::path file = model_file(folder, "model", id, extension); fs::exists(file))
        model.weights = file;
    }
  }
  return models;
}

}  // namespace vega::steps
