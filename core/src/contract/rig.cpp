#include "contract/rig.hpp"

#include <algorithm>

#include "manual/shared_keys.hpp"
#include "vega/files.hpp"

namespace vega::contract {
namespace {

namespace fs = std::filesystem;

ClassFactory factory_with(const fs::path& library, const Value& config) {
  std::vector<fs::path> plugins = Codec<std::vector<fs::path>>::read(
      config["general"]["plugins"].is_null() ? Value::List{} : config["general"]["plugins"]);
  plugins.push_back(library);
  return ClassFactory::standard(plugins);
}

Value find_mention(const Value& value, const std::function<bool(const Value&)>& names_it) {
  if (names_it(value) || (value.is_map() && names_it(value["type"]))) return value;
  Value::List inside = value.is_list() ? value.as_list() : Value::List{};
  if (value.is_map()) {
    for (const auto& [key, entry] : value.as_map()) inside.push_back(entry);
  }
  for (const Value& entry : inside) {
    if (Value found = find_mention(entry, names_it); !found.is_null()) return found;
  }
  return {};
}

}  // namespace

Rig::Rig(const fs::path& given_library, const fs::path& given_config)
    : library(fs::weakly_canonical(fs::absolute(given_library))),
      config_file(fs::absolute(given_config)),
      folder(library.string() + ".contract"),
      config(load_config({{config_file}})),
      factory(factory_with(library, config)) {
  fs::remove_all(folder);
}

Value Rig::mention(const ClassInfo& info) const {
  return find_mention(Value(config).erase("pipeline"), [&](const Value& name) {
    return name.is_string() && factory.find(info.kind, name.as_string()) == &info;
  });
}

ClassSpec Rig::spec(const ClassInfo& info) const {
  Value section = mention(info);
  if (!section.is_map()) return {info.name, {}};
  for (const FieldInfo& field : keys_beside_type(info.kind).fields) section.erase(field.name);
  return nests_params(info.kind) ? ClassSpec::nested(section) : ClassSpec::flat(section);
}

const Value& Rig::first(std::string_view path) const {
  for (const Value& step : config["pipeline"].as_list()) {
    if (const Value& found = config[step.as_string()].at_path(path); !found.is_null()) return found;
  }
  throw std::logic_error(fmt::format("to check it, a step of the config needs '{}'", path));
}

const DataSource& Rig::data() {
  if (data_) return *data_;
  auto opened =
      std::make_unique<DataSource>(factory, first("dataset"), DataOptions{.cache = folder / "cache"});
  opened->open(folder / "cache");
  return *(data_ = std::move(opened));
}

const Model& Rig::model() {
  if (model_) return *model_;
  const Graph graph = build_graph(factory, first("model.model_desc"), data().signature());
  return model_.emplace(Model{graph, initial_weights(graph, Rng(0))});
}

Batch Rig::batch() { return *data().stream(Split::train, {.keep_last = true})->next(); }

std::vector<fs::path> Rig::neighbours() const {
  std::vector<fs::path> paths(fs::directory_iterator(config_file.parent_path()), {});
  std::ranges::sort(paths);
  return paths;
}

fs::path Rig::write(const fs::path& name, std::string_view content) const {
  write_file(folder / name, content);
  return folder / name;
}

PipelineOptions Rig::options(const std::string& id) const {
  return {.config = {.files = {config_file},
                     .assignments = {{"general.task.local_base_path", folder.string()},
                                     {"general.task.task_id", id},
                                     {"general.task.backup_base_path", {}},
                                     {"general.time_limit", {}},
                                     {"general.workers", 1},
                                     {"general.threads", 1},
                                     {"general.logger.level", "error"}}},
          .plugins = {library}};
}

}  // namespace vega::contract
