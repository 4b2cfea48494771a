#include "vega/config.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "config/references.hpp"
#include "config/sections.hpp"
#include "vega/log.hpp"
#include "vega/schema.hpp"
#include "vega/yaml.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

Value anchor_path(const Value& value, const fs::path& folder) {
  if (!value.is_string() || !value.as_string().starts_with("./")) return value;
  return Value((folder / value.as_string()).lexically_normal().string()).set_origin(value.origin());
}

/// As in Vega, a path inside a list is left as it is; the list of plugins is the exception.
Value anchor_paths(const Value& section, const fs::path& folder) {
  if (!section.is_map()) return anchor_path(section, folder);
  Value::Map entries;
  for (const auto& [key, value] : section.as_map()) {
    if (key == "plugins" && value.is_list()) {
      Value& list = entries.emplace_back(key, Value(Value::List{}).set_origin(value.origin())).second;
      for (const Value& item : value.as_list()) list.push_back(anchor_path(item, folder));
    } else {
      entries.emplace_back(key, anchor_paths(value, folder));
    }
  }
  return Value(std::move(entries)).set_origin(section.origin());
}

Value read_config_file(const fs::path& file) {
  if (file.extension() == ".py") {
    throw InputError(
        fmt::format("{}: a config is never run as code; write it as YAML or JSON", file.string()));
  }
  const Value content = read_yaml(file);
  if (content.as_map().empty()) throw InputError(content.origin(), "the config is empty");
  return anchor_paths(content, fs::absolute(file).parent_path());
}

/// Returns whether there was anything to replace.
bool replace_everywhere(Value& section, const Override& replacement) {
  if (!section.is_map()) return false;
  const std::string name = replacement.key.substr(0, replacement.key.find('.'));
  bool replaced = false;
  for (const std::string& key : section.keys()) {
    Value value = section[key];
    if (key == name) {
      section.set_path(replacement.key, replacement.value);
      replaced = true;
    } else if (replace_everywhere(value, replacement)) {
      section.set(key, std::move(value));
      replaced = true;
    }
  }
  return replaced;
}

bool holds_anchor(const Value& value) {
  if (value.origin().anchor) return true;
  if (value.is_list()) return std::ranges::any_of(value.as_list(), holds_anchor);
  return value.is_map() && std::ranges::any_of(value.as_map(), holds_anchor, &Value::Map::value_type::second);
}

/// A top-level key is a step, whether listed or not, or is there to be referred to.
void check_top_level(const Value& config) {
  std::set<std::string> used = {"general", "pipeline"};
  for (const auto& [name, step] : config.as_map()) {
    if (holds_anchor(step)) used.insert(name);
    if (!step.is_map()) continue;
    for (const auto& [key, section] : step.as_map()) {
      if (std::ranges::find(kStepSections, key) != kStepSections.end()) used.insert(name);
      if (!section.is_map() || !section["ref"].is_string()) continue;
      const std::string& target = section["ref"].as_string();
      used.insert(target.substr(0, target.find('.')));
    }
  }
  for (const std::string& step : Codec<std::vector<std::string>>::read(
           config.contains("pipeline") ? config["pipeline"] : Value::List{})) {
    used.insert(step);
  }
  for (const auto& [name, value] : config.as_map()) {
    if (used.contains(name)) continue;
    throw InputError(value.origin(), "this is not a step, and nothing refers to it{}",
                     suggest(name, {used.begin(), used.end()}));
  }
}

void check_step(Value& config, const Value& listed) {
  const std::string& name = listed.as_string();
  if (!config.contains(name) || name == "general" || name == "pipeline") {
    const std::vector<std::string> steps = Value(config).erase("general").erase("pipeline").keys();
    throw InputError(listed.origin(), "there is no step named '{}'{}", name, suggest(name, steps));
  }
  // The name becomes that of a folder, and the first part of dotted keys.
  if (name.empty() || name.starts_with('_') || name.find_first_of("./\\") != std::string::npos) {
    throw InputError(listed.origin(), "a step's name cannot start with '_' or hold '.', '/' or '\\'");
  }
  config.set_path(name + ".pipe_step", spelt_out(config[name]["pipe_step"]));
  // A step that is made of others has a section for each.
  std::vector<std::string> known = kStepSections;
  if (const Value& tasks = config[name].at_path("pipe_step.tasks"); !tasks.is_null())
    std::ranges::copy(Codec<std::vector<std::string>>::read(tasks), std::back_inserter(known));
  for (const auto& [key, section] : config[name].as_map()) {
    if (std::ranges::find(known, key) != known.end()) continue;
    throw InputError(section.origin(), "a step has no such section{}", suggest(key, known));
  }
  if (config[name]["pipe_step"].is_null())
    throw InputError(config[name].origin(), "a step needs 'pipe_step'");
}

void check_pipeline(Value& config) {
  const Value listed = config.required("pipeline");
  if (listed.is_string()) config.set("pipeline", Value::List{listed});
  if (config["pipeline"].as_list().empty()) throw InputError(listed.origin(), "no step is listed");
  std::set<std::string> seen;
  const Value::List steps = config["pipeline"].as_list();
  for (const Value& step : steps) {
    check_step(config, step);
    if (!seen.insert(step.as_string()).second) throw InputError(step.origin(), "'{}' is listed twice", step);
  }
}

}  // namespace

Override Override::parse(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError(fmt::format("--set {}: expected KEY=VALUE", assignment));
  }
  const std::string key = assignment.substr(0, equals);
  Value value = parse_yaml(assignment.substr(equals + 1), "--set", key);
  return {key, value.set_origin({.file = "--set", .key = key})};
}

Value load_config(const ConfigSources& sources) {
  Value config;
  for (const fs::path& file : sources.files) config = merge(std::move(config), read_config_file(file));
  for (const Override& replacement : sources.replacements) {
    if (replace_everywhere(config, replacement)) continue;
    log::warn_once(replacement.value.origin(), "the config has no such key to replace; --set can add one");
  }
  for (const Override& assignment : sources.assignments) {
    const std::string top = assignment.key.substr(0, assignment.key.find('.'));
    if (config.contains(top) || top == "general" || top == "pipeline") continue;
    throw InputError(assignment.value.origin(), "the config has no '{}'{}", top, suggest(top, config.keys()));
  }
  check_top_level(config);
  resolve_references(config, sources.assignments);
  check_pipeline(config);
  return config;
}

}  // namespace vega
