#include "pipesteps/support/recipe.hpp"

#include <algorithm>
#include <cstring>

#include "vega/log.hpp"
#include "vega/trainer.hpp"

namespace vega::steps {
namespace {

const std::vector<std::string> kRoots = {"dataset", "network", "trainer"};

/// Where a key lies in a map of `kRoots`. Vega searches a dataset's keys without naming a split.
std::string path_of(const std::string& key) {
  constexpr std::string_view kDescription = "model.model_desc.";
  constexpr std::string_view kDataset = "dataset.";
  if (key.starts_with(kDescription)) return "network." + key.substr(kDescription.size());
  if (!key.starts_with(kDataset)) return key;
  const std::string rest = key.substr(kDataset.size());
  const std::string first = rest.substr(0, rest.find('.'));
  const bool placed =
      first == "type" || first == "common" || first == "train" || first == "val" || first == "test";
  return placed ? key : "dataset.common." + rest;
}

Value sections_of(const Recipe& recipe) {
  return Value::Map{
      {"dataset", recipe.dataset}, {"network", recipe.description}, {"trainer", recipe.trainer}};
}

bool declares(const ClassInfo& info, const std::string& key) {
  return std::ranges::any_of(info.fields, [&](const FieldInfo& field) {
    return field.name == key || field.name.starts_with(key + ".");
  });
}

/// The dotted paths of the parameters beside `type_path` that only rivals of its class take.
std::vector<std::string> foreign_keys(const Value& sections, const std::string& type_path,
                                      const ClassFactory& factory, const std::vector<std::string>* rivals) {
  const std::vector<const ClassInfo*> classes = factory.classes();
  const Value& name = sections.at_path(type_path);
  const auto found = std::ranges::find_if(classes, [&](const ClassInfo* info) {
    return name.is_string() && factory.find(info->kind, name.as_string()) == info;
  });
  if (found == classes.end()) return {};
  const ClassInfo& chosen = **found;
  const auto is_rival = [&](const ClassInfo* info) {
    if (rivals == nullptr) return info->kind == chosen.kind;
    return std::ranges::any_of(*rivals,
                               [&](const auto& rival) { return factory.find(chosen.kind, rival) == info; });
  };

  std::vector<std::string> paths;
  const std::string parent = type_path.substr(0, type_path.rfind('.'));
  for (const std::string& holder : {parent, parent + ".params", parent + ".common"}) {
    if (!sections.at_path(holder).is_map()) continue;
    for (const auto& [key, value] : sections.at_path(holder).as_map()) {
      const auto takes_it = [&](const ClassInfo* info) { return is_rival(info) && declares(*info, key); };
      if (declares(chosen, key) || std::ranges::none_of(classes, takes_it)) continue;
      if (rivals != nullptr)
        log::warn_once(value.origin(),
                       fmt::format("this has no effect where {} is a class that lacks it", type_path));
      paths.push_back(fmt::format("{}.{}", holder, key));
    }
  }
  return paths;
}

/// Without a dataset the trainer has its own idea of a trial, so any key may be searched, and only those that
/// it declares are its parameters.
void set_trainer_keys(Recipe& recipe, const Value& settings, const ClassFactory& factory) {
  const ClassInfo& trainer = recipe.trainer_class(factory);
  for (const auto& [key, value] : settings.as_map()) {
    recipe.hyperparameters.set(key, value);
    const std::string rest = key.substr(key.find('.') + 1);
    if (key.starts_with("trainer.") && declares(trainer, rest.substr(0, rest.find('.'))))
      recipe.trainer.set_path(rest, value);
  }
}

}  // namespace

Value Recipe::to_value() const {
  return sections_of(*this)
      .set("refitter", refitter)
      .set("weights", weights.string())
      .set("fresh_prefixes", Value::list_of(fresh_prefixes))
      .set("seed", seed)
      .set("in_search", in_search);
}

Recipe Recipe::from_value(const Value& value) {
  return {.dataset = value["dataset"],
          .description = value["network"],
          .trainer = value["trainer"],
          .refitter = value["refitter"],
          .weights = value["weights"].as_string(),
          .fresh_prefixes = Codec<std::vector<std::string>>::read(value["fresh_prefixes"]),
          .seed = value["seed"].as_int(),
          .in_search = value["in_search"].as_bool()};
}

void Recipe::forget_weights() {
  weights.clear();
  planned_shapes.clear();
}

const ClassInfo& Recipe::trainer_class(const ClassFactory& factory) const {
  return factory.get(Trainer::kKind, trainer_spec().type);
}

Value setting_of(const Recipe& recipe, const std::string& key) {
  const Value sections = sections_of(recipe);
  const std::string path = path_of(key);
  for (std::size_t dot = 0; (dot = path.find('.', dot + 1)) != std::string::npos;) {
    if (!sections.at_path(path.substr(0, dot)).is_map()) return {};
  }
  return sections.at_path(path);
}

Recipe with_settings(Recipe recipe, const Value& settings, const ClassFactory& factory,
                     const Rivals* rivals) {
  if (recipe.dataset.is_null() && !settings.contains("dataset.type")) {
    set_trainer_keys(recipe, settings, factory);
    return recipe;
  }
  Value sections = sections_of(recipe);
  for (const auto& [key, given] : settings.as_map()) {
    Value value = given;
    if (value.origin().key.empty()) value.set_origin({.key = key});
    const std::string path = path_of(key);
    const std::string root = path.substr(0, path.find('.'));
    if (std::ranges::find(kRoots, root) == kRoots.end()) {
      throw InputError(value.origin(), "nothing reads a key that starts with '{}'{}", root,
                       suggest(root, kRoots));
    }
    // A split's own value would hide the common one.
    if (path.starts_with("dataset.common."))
      sections.erase_path("dataset.train." + path.substr(std::strlen("dataset.common.")));
    if (root != "network") recipe.hyperparameters.set(key, value);
    sections.set_path(path, std::move(value));
  }
  for (const auto& [key, value] : settings.as_map()) {
    if (!key.ends_with(".type")) continue;
    const bool listed = rivals != nullptr && rivals->contains(key);
    for (const std::string& path :
         foreign_keys(sections, path_of(key), factory, listed ? &rivals->at(key) : nullptr)) {
      sections.erase_path(path);
      recipe.hyperparameters.erase(path);
    }
  }
  recipe.dataset = sections["dataset"];
  recipe.description = sections["network"];
  recipe.trainer = sections["trainer"];
  return recipe;
}

}  // namespace vega::steps
