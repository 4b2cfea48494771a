#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "manual/shared_keys.hpp"
#include "search/reading.hpp"
#include "vega/data_source.hpp"
#include "vega/manual.hpp"
#include "vega/settings.hpp"
#include "vega/step_sections.hpp"

namespace vega {
namespace {

constexpr std::string_view kHead = R"(# Class reference

Generated from the declarations of the parameters. To renew it: `build/bin/vega reference > docs/reference.md`.
`vega list KIND NAME` prints one entry. A dotted key is written as nested maps, and one value stands for a list of one.

)";

/// `text` as Markdown shows it, also in a table.
std::string escaped(std::string_view text) {
  std::string result;
  bool in_code = false;
  for (const char letter : text) {
    in_code ^= letter == '`';
    if (letter == '|' || (!in_code && (letter == '<' || letter == '*'))) result += '\\';
    result += letter == '\n' ? ' ' : letter;
  }
  return result;
}

std::string in_code(const std::vector<std::string>& names) {
  return fmt::format("`{}`", fmt::join(names, "`, `"));
}

/// Empty if there is no key.
std::string describe_keys(const Declaration& declared) {
  std::string text;
  if (!declared.fields.empty()) text = "| Key | Type | Default | Meaning |\n|---|---|---|---|\n";
  for (const FieldInfo& field : declared.fields) {
    std::vector<std::string> names = field.aliases;
    names.insert(names.begin(), field.name);
    const std::string type = field.holds.empty() ? field.type : fmt::format("[{0}](#{0})", field.holds);
    std::string preset = field.required ? "required" : "";
    if (!field.default_value.is_null()) preset = fmt::format("`{}`", field.default_value);
    text += fmt::format("| {} | {}{}{} | {} | {} |\n", in_code(names), type, field.rule.empty() ? "" : ", ",
                        escaped(field.rule), escaped(preset), escaped(field.help));
  }
  if (!text.empty()) text += "\n";
  if (!declared.ignored.empty()) text += fmt::format("Without effect: {}.\n\n", in_code(declared.ignored));
  if (!declared.refused.empty()) text += fmt::format("Not supported: {}.\n\n", in_code(declared.refused));
  return text;
}

std::string describe_kind(const std::string& kind, const std::vector<const ClassInfo*>& classes) {
  std::string text = fmt::format("## {}\n\n", kind);
  if (nests_params(kind)) text += "A class's keys go under `params`.\n\n";
  if (const std::string shared = describe_keys(keys_beside_type(kind)); !shared.empty())
    text += "Beside `type`, for every class:\n\n" + shared;
  if (kind == "dataset") {
    text += "A class's keys go under `common`, unless they name a split. For every class:\n\n" +
            describe_keys({DataSource::fields()});
  }
  std::map<std::string, std::string> first_with;
  for (const ClassInfo* info : classes) {
    text += fmt::format("### {}\n\n{}", info->name, escaped(info->help));
    if (!info->aliases.empty()) text += fmt::format(" Also named {}.", in_code(info->aliases));
    const std::string keys = describe_keys(*info);
    const auto [first, fresh] = first_with.emplace(keys, info->name);
    text +=
        fresh || keys.empty() ? "\n\n" + keys : fmt::format(" It has the keys of `{}`.\n\n", first->second);
  }
  return text;
}

}  // namespace

std::string class_reference(const ClassFactory& factory) {
  const std::vector<std::pair<std::string, Declaration>> sections = {
      {"general", Settings::declaration()},
      {"model", declaration_of<ModelSection>()},
      {"hyperparameter", hyperparameter_declaration()},
      {"condition", condition_declaration()}};
  std::map<std::string, std::vector<const ClassInfo*>> kinds;
  for (const ClassInfo* info : factory.classes()) kinds[info->kind].push_back(info);

  std::vector<std::string> links;
  std::string body;
  for (const auto& [name, declared] : sections) {
    links.push_back(fmt::format("[{0}](#{0})", name));
    body += fmt::format("## {}\n\n{}", name, describe_keys(declared));
  }
  for (const auto& [kind, classes] : kinds) {
    links.push_back(fmt::format("[{0}](#{0})", kind));
    body += describe_kind(kind, classes);
  }
  body.pop_back();
  return fmt::format("{}{}\n\n{}", kHead, fmt::join(links, ",\n"), body);
}

}  // namespace vega
