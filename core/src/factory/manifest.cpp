#include "factory/library.hpp"
#include "vega/class_factory.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

fs::path manifest_of(const fs::path& library) { return library.string() + ".json"; }

/// A manifest counts only for the builds of vega and of the library that it was written from. The times of
/// files would not tell, as copies and archives reorder them.
std::string build_stamp(const fs::path& library) {
  return fmt::format("abi {} string {} torch {} library {}", VEGA_ABI_VERSION, _GLIBCXX_USE_CXX11_ABI,
                     VEGA_TORCH_VERSION, build_id(library));
}

Value write_class(const ClassInfo& info) {
  Value::List fields;
  for (const FieldInfo& field : info.fields) {
    fields.emplace_back(Value::Map{{"name", field.name},
                                   {"type", field.type},
                                   {"default", field.default_value},
                                   {"rule", field.rule},
                                   {"help", field.help},
                                   {"required", field.required},
                                   {"aliases", Value::list_of(field.aliases)},
                                   {"limits", field.limits},
                                   {"holds", field.holds}});
  }
  return Value::Map{{"kind", info.kind},
                    {"name", info.name},
                    {"help", info.help},
                    {"aliases", Value::list_of(info.aliases)},
                    {"fields", std::move(fields)},
                    {"ignored", Value::list_of(info.ignored)},
                    {"refused", Value::list_of(info.refused)},
                    {"takes_other_keys", info.takes_other_keys}};
}

ClassInfo read_class(const Value& entry, const fs::path& library) {
  const auto names = Codec<std::vector<std::string>>::read;
  ClassInfo info{.kind = entry["kind"].as_string(),
                 .name = entry["name"].as_string(),
                 .help = entry["help"].as_string(),
                 .aliases = names(entry["aliases"]),
                 .library = library};
  info.ignored = names(entry["ignored"]);
  info.refused = names(entry["refused"]);
  info.takes_other_keys = entry["takes_other_keys"].as_bool();
  for (const Value& field : entry["fields"].as_list()) {
    info.fields.push_back({field["name"].as_string(), field["type"].as_string(), field["default"],
                           field["rule"].as_string(), field["help"].as_string(), field["required"].as_bool(),
                           names(field["aliases"]), field["limits"], field["holds"].as_string()});
  }
  return info;
}

}  // namespace

void write_manifest(const fs::path& library) {
  Value::List classes;
  for (const ClassInfo& info : load_library(fs::absolute(library))) classes.push_back(write_class(info));
  write_file(manifest_of(library),
             to_json(Value::Map{{"built_for", build_stamp(library)}, {"classes", classes}}));
}

std::optional<std::vector<ClassInfo>> read_manifest(const fs::path& library) {
  const fs::path file = manifest_of(library);
  if (!fs::exists(file)) return std::nullopt;
  try {
    const Value manifest = parse_json(read_file(file));
    if (manifest["built_for"] != Value(build_stamp(library))) throw InputError("it is that of another build");
    std::vector<ClassInfo> classes;
    for (const Value& entry : manifest["classes"].as_list()) classes.push_back(read_class(entry, library));
    return classes;
  } catch (const InputError& error) {
    // A manifest only saves time; the library itself is the authority.
    log::warn_once({.file = file}, fmt::format("the plugin is loaded to list its classes, since this "
                                               "manifest is of no use ({}); build the plugin again",
                                               error.what()));
    return std::nullopt;
  }
}

}  // namespace vega
