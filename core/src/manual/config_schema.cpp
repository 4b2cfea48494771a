// Where in a config the classes of each kind stand.

#include <algorithm>
#include <map>

#include "config/sections.hpp"
#include "data/section.hpp"
#include "graph/saved_graph.hpp"
#include "manual/keys_schema.hpp"
#include "manual/shared_keys.hpp"
#include "search/reading.hpp"
#include "vega/data_source.hpp"
#include "vega/manual.hpp"
#include "vega/settings.hpp"
#include "vega/step_sections.hpp"

namespace vega {
namespace {

using Map = Value::Map;
using List = Value::List;

/// Adds the keys of `more` to `all`, each under the name that `place` gives it.
void add_keys(Declaration& all, Declaration more,
              const std::function<std::string(const std::string&)>& place) {
  for (FieldInfo& field : more.fields) {
    field.name = place(field.name);
    std::ranges::transform(field.aliases, field.aliases.begin(), place);
    all.fields.push_back(std::move(field));
  }
  std::ranges::transform(more.ignored, std::back_inserter(all.ignored), place);
  std::ranges::transform(more.refused, std::back_inserter(all.refused), place);
}

void add_keys(Declaration& all, const Declaration& more, const std::string& prefix) {
  add_keys(all, more, [&](const std::string& name) { return prefix + name; });
}

void add_ref(Declaration& section) {
  section.fields.push_back({.name = "ref",
                            .type = "string",
                            .help = "Starts from a copy of another section, such as search.trainer."});
}

/// A map that names one of `classes`, or leaves open which.
Value class_schema(const std::string& kind, const std::vector<const ClassInfo*>& classes) {
  Declaration all = keys_beside_type(kind);
  all.fields.push_back(
      {.name = "type", .type = "string", .help = classes.size() == 1 ? classes[0]->help : "The class."});
  if (std::ranges::count(kStepSections, kind) > 0) add_ref(all);
  const bool open = std::ranges::any_of(classes, &ClassInfo::takes_other_keys);
  if (kind == "dataset") {
    Declaration loader{.fields = DataSource::fields(),
                       .ignored = {data::kUnusedKeys.begin(), data::kUnusedKeys.end()}};
    for (const char* part : {"common.", "train.", "val.", "test."}) add_keys(all, loader, part);
    const auto place = [](const std::string& name) {
      const bool of_split =
          name.starts_with("train.") || name.starts_with("val.") || name.starts_with("test.");
      return of_split ? name : "common." + name;
    };
    for (const ClassInfo* info : classes) add_keys(all, *info, place);
    if (open) all.fields.push_back({.name = "common", .type = "any"});
  } else if (nests_params(kind)) {
    for (const ClassInfo* info : classes) add_keys(all, *info, "params.");
    if (open) all.fields.push_back({.name = "params", .type = "any"});
  } else {
    for (const ClassInfo* info : classes) add_keys(all, *info, "");
    all.takes_other_keys = open;
  }
  Value schema = keys_schema(all);
  if (nests_params(kind) && !schema["properties"].contains("params"))
    schema.set_path("properties.params", keys_schema({}));
  if (kind == "network" && open) schema.set("additionalProperties", definition("child"));
  return schema;
}

Value having(std::string_view key) { return Map{{"type", "object"}, {"required", List{key}}}; }

Value typed(const List& names) {
  return having("type").set("properties", Map{{"type", Map{{"enum", names}}}});
}

Value kind_schema(const std::string& kind, const std::vector<const ClassInfo*>& classes) {
  List names;
  List helps;
  List cases;
  // Beside `modules`, a network's other keys are its children, and a search space is one in Vega's old form.
  const bool takes_modules = kind == "network" || kind == "search_space";
  for (const ClassInfo* info : classes) {
    List own{info->name};
    own.insert(own.end(), info->aliases.begin(), info->aliases.end());
    names.insert(names.end(), own.begin(), own.end());
    helps.resize(names.size(), info->help);
    Value condition = typed(own);
    if (takes_modules && !info->declares("modules")) condition.set("not", having("modules"));
    cases.emplace_back(Map{{"if", condition}, {"then", class_schema(kind, {info})}});
  }
  Value untyped = Map{{"type", "object"}, {"not", having("type")}};
  if (takes_modules) untyped.set("not", Map{{"anyOf", List{having("type"), having("modules")}}});
  if (kind == "network")
    cases.emplace_back(
        Map{{"if", having("modules")}, {"then", Map{{"additionalProperties", definition("child")}}}});
  cases.emplace_back(Map{{"if", untyped}, {"then", class_schema(kind, classes)}});

  const Value bare = Map{{"enum", names}, {"enumDescriptions", helps}};
  cases.emplace_back(Map{{"if", Map{{"type", "string"}}}, {"then", bare}});
  Value type = bare;
  if (kind == "network") type.set("enum", Value(names).push_back(kSavedGraph));
  return Map{
      {"type", List{"object", "string", "null"}}, {"properties", Map{{"type", type}}}, {"allOf", cases}};
}

Value entry_schema(const Declaration& declared) {
  Value required = List{};
  for (const FieldInfo& field : declared.fields) {
    if (field.required) required.push_back(field.name);
  }
  return keys_schema(declared).set("type", "object").set("required", required);
}

/// Any top-level key beside `general` and `pipeline`.
Value step_schema() {
  Map sections;
  List signs;
  for (const std::string& name : kStepSections) {
    sections.emplace_back(name, definition(name));
    signs.push_back(having(name));
  }
  // What has no section may be there for its YAML anchors, and a step with tasks has a section for each.
  const Value has_tasks = having("pipe_step").set("properties", Map{{"pipe_step", having("tasks")}});
  Map names;
  for (const std::string& name : kStepSections) names.emplace_back(name, true);
  return Map{{"properties", sections},
             {"if", Map{{"anyOf", signs}, {"not", has_tasks}}},
             {"then", Map{{"properties", names}, {"additionalProperties", false}}}};
}

}  // namespace

Value config_schema(const ClassFactory& factory) {
  // These have a place in every config, whether or not they have a class.
  std::map<std::string, std::vector<const ClassInfo*>> kinds;
  for (const std::string& name : kStepSections) kinds[name];
  for (const char* name : {"network", "transform", "transport", "importer", "refitter"}) kinds[name];
  for (const ClassInfo* info : factory.classes()) {
    for (const FieldInfo& field : info->fields) kinds[field.holds];
  }
  kinds.erase("");
  for (const ClassInfo* info : factory.classes()) {
    const auto found = kinds.find(info->kind == "operation" ? "network" : info->kind);
    if (found != kinds.end()) found->second.push_back(info);
  }
  ClassInfo holder{.name = std::string(EvaluatorSection::kType), .help = "Holds other evaluators."};
  static_cast<Declaration&>(holder) = declaration_of<EvaluatorSection>();
  kinds["evaluator"].push_back(&holder);

  Value definitions;
  for (const auto& [kind, classes] : kinds) definitions.set(kind, kind_schema(kind, classes));
  Declaration model = declaration_of<ModelSection>();
  add_ref(model);
  definitions.set("model", keys_schema(model))
      .set("hyperparameter", entry_schema(hyperparameter_declaration()))
      .set("condition", entry_schema(condition_declaration()))
      .set("child", Map{{"if", having("type")}, {"then", definition("network")}})
      .set("step", step_schema());

  const Value top =
      keys_schema({{{.name = "pipeline", .type = "list of string", .help = "The steps, in order."}}});
  return Map{{"$schema", "http://json-schema.org/draft-07/schema#"},
             {"title", "A config of vega " VEGA_VERSION},
             {"type", "object"},
             {"properties", Value(top["properties"]).set("general", keys_schema(Settings::declaration()))},
             {"additionalProperties", definition("step")},
             {"definitions", std::move(definitions)}};
}

}  // namespace vega
