#include "factory/library.hpp"
#include "vega/class_factory.hpp"
#include "vega/files.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

fs::path manifest_of(const fs::path& library) { return library.string() + ".json"; }

/// A manifest counts only for the build of vega that wrote it. Another one loads the library, and checks it.
std::string build_stamp() {
  return fmt::format("abi {} string {} torch {}", VEGA_ABI_VERSION, _GLIBCXX_USE_CXX11_ABI,
                     VEGA_TORCH_VERSION);
}

Value write_class(const ClassInfo& info) {
  Value::List fields;
  for (const FieldInfo& field : info.fields) {
    fields.emplace_back(Value::Map{{"name", field.name},
                                   {"type", field.type},
                                   {"default", field.default_value},
                                   {"rule", field.rule},
                                   {"help", field.help},
                                   {"required", field.required}});
  }
  return Value::Map{{"kind", info.kind},
                    {"name", info.name},
                    {"help", info.help},
                    {"aliases", Value::list_of(info.aliases)},
                    {"fields", std::move(fields)}};
}

ClassInfo read_class(const Value& entry, const fs::path& library) {
  ClassInfo info{.kind = entry["kind"].as_string(),
                 .name = entry["name"].as_string(),
                 .help = entry["help"].as_string(),
                 .aliases = Codec<std::vector<std::string>>::read(entry["aliases"]),
                 .library = library};
  for (const Value& field : entry["fields"].as_list()) {
    info.fields.push_back({field["name"].as_string(), field["type"].as_string(), field["default"],
                           field["rule"].as_string(), field["help"].as_string(),
                           field["required"].as_bool()});
  }
  return info;
}

}  // namespace

void write_manifest(const fs::path& library) {
  Value::List classes;
  for (const ClassInfo& info : load_library(fs::absolute(library))) classes.push_back(write_class(info));
  write_file(manifest_of(library), to_json(Value::Map{{"built_for", build_stamp()}, {"classes", classes}}));
}

std::optional<std::vector<ClassInfo>> read_manifest(const fs::path& library) {
  const fs::path file = manifest_of(library);
  if (!fs::exists(file) || fs::last_write_time(file) < fs::last_write_time(library)) return std::nullopt;
  try {
    const Value manifest = parse_json(read_file(file));
    if (manifest["built_for"] != Value(build_stamp())) return std::nullopt;
    std::vector<ClassInfo> classes;
    for (const Value& entry : manifest["classes"].as_list()) classes.push_back(read_class(entry, library));
    return classes;
  } catch (const InputError&) {
    return std::nullopt;  // A manifest only saves time; the library itself is the authority.
  }
}

}  // namespace vega
