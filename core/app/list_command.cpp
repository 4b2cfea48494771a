#include <fmt/ranges.h>

#include <algorithm>

#include "commands.hpp"
#include "vega/class_factory.hpp"
#include "vega/data_source.hpp"
#include "vega/settings.hpp"

namespace vega::app {
namespace {

void print_fields(const std::vector<FieldInfo>& fields) {
  for (const FieldInfo& field : fields) {
    std::vector<std::string> facts = {field.type};
    if (field.required) facts.emplace_back("required");
    if (!field.default_value.is_null()) facts.push_back(fmt::format("default {}", field.default_value));
    if (!field.rule.empty()) facts.push_back(field.rule);
    fmt::print("  {} ({})\n      {}\n", field.name, fmt::join(facts, "; "), field.help);
  }
}

std::string names_of(const ClassInfo& info) {
  return info.aliases.empty() ? info.name : fmt::format("{}, {}", info.name, fmt::join(info.aliases, ", "));
}

}  // namespace

std::vector<std::string> listed_kinds(const ClassFactory& factory) {
  std::vector<std::string> kinds = {"general", "operation"};
  for (const ClassInfo* info : factory.classes()) {
    if (std::ranges::find(kinds, info->kind) == kinds.end()) kinds.push_back(info->kind);
  }
  return kinds;
}

void list_command(const std::string& kind, const std::string& name,
                  const std::vector<std::filesystem::path>& plugins) {
  if (kind == "general") {
    print_fields(Settings::declaration().fields);
    return;
  }
  const ClassFactory factory = ClassFactory::standard(plugins);
  const std::vector<std::string> kinds = listed_kinds(factory);
  if (!kind.empty() && std::ranges::find(kinds, kind) == kinds.end()) {
    throw InputError(fmt::format("there is no kind named '{}'{}", kind, suggest(kind, kinds)));
  }
  if (!name.empty()) {
    const ClassInfo& info = factory.get(kind, name);
    fmt::print("{} ({}, from {})\n{}\n\n", names_of(info), kind, info.library.string(), info.help);
    print_fields(info.fields);
    if (kind == "dataset") print_fields(DataSource::fields());
    return;
  }
  std::string heading;
  for (const ClassInfo* info : factory.classes()) {
    if (!kind.empty() && info->kind != kind) continue;
    if (std::exchange(heading, info->kind) != info->kind) fmt::print("{}\n", heading);
    fmt::print("  {:<28} {}\n", names_of(*info), info->help);
  }
}

}  // namespace vega::app
