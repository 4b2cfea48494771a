#include "vega/bundle.hpp"

#include <algorithm>
#include <set>

#include "vega/backend.hpp"
#include "vega/files.hpp"
#include "vega/model.hpp"
#include "vega/operation.hpp"
#include "vega/raw_input.hpp"
#include "vega/task_view.hpp"
#include "vega/transform.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMark = "vega-bundle";
constexpr const char* kDescription = "description.json";
constexpr const char* kPreprocessing = "preprocessing.json";
constexpr const char* kLabels = "labels.json";

Value describe_targets(const Signature& signature) {
  if (signature.task == Task::regression) {
    return Value::Map{{"task", "regression"},
                      {"outputs", signature.outputs},
                      {"scale", signature.target_scale},
                      {"shift", signature.target_shift}};
  }
  return Value::Map{{"task", "classification"},
                    {"outputs", signature.outputs},
                    {"labels", Value::list_of(signature.labels)}};
}

Signature read_targets(const Value& targets) {
  Signature signature{.outputs = targets.required("outputs").as_int()};
  for (const Value& label : targets["labels"].as_list()) signature.labels.push_back(label.as_string());
  if (targets.required("task") == Value("classification")) return signature;
  signature.task = Task::regression;
  signature.target_scale = targets.required("scale").as_double();
  signature.target_shift = targets.required("shift").as_double();
  return signature;
}

Value describe_port(const std::string& name, DType dtype, const Shape& shape) {
  Value sizes = Value::List{"batch"};
  for (const std::int64_t size : shape) sizes.push_back(size);
  const char* integers = dtype == DType::u8 ? "uint8" : "int64";
  return Value::Map{{"name", name}, {"type", dtype == DType::f32 ? "float32" : integers}, {"shape", sizes}};
}

/// The classes that the graph and the preprocessing name, with the library of each.
Value list_plugins(const ClassFactory& factory, const Bundle& bundle) {
  Value::List plugins;
  const auto add = [&](std::string_view kind, const Value& name) {
    const ClassInfo& info = factory.get(kind, name);
    Value entry =
        Value::Map{{"kind", kind}, {"class", info.name}, {"library", info.library.filename().string()}};
    if (std::ranges::find(plugins, entry) == plugins.end()) plugins.push_back(std::move(entry));
  };
  for (const Node& node : bundle.graph.nodes()) {
    if (const auto* custom = std::get_if<op::Custom>(&node.op)) add(Operation::kKind, custom->type);
  }
  if (const Value& reader = bundle.preprocessing["reader"]; !reader.is_null())
    add(SampleReader::kKind, ClassSpec::flat(reader).type);
  for (const Value& transform : bundle.preprocessing["transforms"].as_list())
    add(Transform::kKind, ClassSpec::flat(transform).type);
  return plugins;
}

fs::path locate(const fs::path& path) {
  if (!fs::exists(path)) throw InputError(fmt::format("cannot find {}", path.string()));
  if (!fs::is_directory(path)) {
    throw InputError(fmt::format("{} is a file; give the folder of a bundle or of a task{}", path.string(),
                                 path.extension() == ".gz" ? ", after unpacking it with tar -xzf" : ""));
  }
  if (fs::exists(path / Bundle::kManifest)) return path;
  std::vector<fs::path> places = {path / "model", path / "output" / "model"};
  // A task's output folder may have another name.
  if (fs::exists(journal_in(path))) {
    for (const fs::path& inside : fs::directory_iterator(path)) places.push_back(inside / "model");
  }
  for (const fs::path& place : places) {
    if (fs::exists(place / Bundle::kManifest)) return place;
  }
  throw InputError(fmt::format("{} has no {}: it is neither a bundle nor a task that has ended with a model",
                               path.string(), Bundle::kManifest));
}

/// Runs `action`, and blames what it finds wrong on the bundle.
template <class Action>
auto or_damaged(const fs::path& folder, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("the bundle {} is damaged: {}", folder.string(), error.what()));
  }
}

Value read_json(const fs::path& file) {
  const std::string text = read_file(file);
  try {
    return parse_json(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is not JSON: {}", file.filename().string(), error.what()));
  }
}

void check_files(const fs::path& folder, const Value& files) {
  for (const auto& [name, expected] : files.as_map()) {
    if (fs::path(name).has_parent_path()) throw InputError(fmt::format("{} lies outside it", name));
    if (Value(file_checksum(folder / name)) != expected)
      throw InputError(fmt::format("{} has changed since it was written", name));
  }
}

Bundle read_content(const ClassFactory& factory, const fs::path& folder, const Value& manifest) {
  const auto listed = [&](const std::string& name) {
    if (!manifest["files"].contains(name))
      throw InputError(fmt::format("{} does not list {}", Bundle::kManifest, name));
    return name;
  };
  const auto part = [&](const char* name) { return read_json(folder / listed(name)); };
  Bundle bundle{folder, build_graph(factory, part(kDescription), {}), read_targets(part(kLabels)),
                part(kPreprocessing)};
  bundle.signature.inputs = input_specs(bundle.graph);
  for (const Value& format : manifest.required("formats").as_list()) {
    const auto text = [&](std::string_view key) { return format.required(key).as_string(); };
    bundle.formats.push_back(
        {text("name"), listed(text("file")), text("backend"), text("library"), text("precision")});
  }
  if (bundle.formats.empty()) throw InputError("it holds the model in no format");
  return bundle;
}

}  // namespace

Bundle Bundle::read(const ClassFactory& factory, const fs::path& path) {
  const fs::path folder = locate(path);
  const auto [manifest, version] = or_damaged(folder, [&] {
    const Value content = read_json(folder / kManifest);
    if (content["format"] != Value(kMark)) throw InputError(fmt::format("{} is not a bundle's", kManifest));
    return std::pair(content, content.required("version").as_int());
  });
  if (version > kVersion) {
    throw InputError(
        fmt::format("the bundle {} has version {} of the format, from a newer vega; vega {} reads {}",
                    folder.string(), version, VEGA_VERSION, kVersion));
  }
  const Value missing = or_damaged(folder, [&] {
    check_files(folder, manifest.required("files"));
    for (const Value& plugin : manifest.required("plugins").as_list()) {
      if (factory.find(plugin["kind"].as_string(), plugin["class"].as_string()) == nullptr) return plugin;
    }
    return Value();
  });
  if (!missing.is_null()) {
    throw InputError(fmt::format("the bundle {} needs the {} '{}' of the plugin {}; load that with --plugin",
                                 folder.string(), missing["kind"], missing["class"], missing["library"]));
  }
  return or_damaged(folder, [&] { return read_content(factory, folder, manifest); });
}

void Bundle::write(const ClassFactory& factory) const {
  const auto write_json = [&](std::string_view name, const Value& content) {
    write_file(folder / name, to_json(content, 2) + "\n");
  };
  write_json(kDescription, describe(graph));
  write_json(kPreprocessing, preprocessing);
  write_json(kLabels, describe_targets(signature));

  Value inputs;
  Value outputs;
  Value listed;
  Value files;
  for (const InputSpec& input : input_specs(graph))
    inputs.push_back(describe_port(input.name, input.dtype, input.shape));
  for (const NodeId id : graph.outputs())
    outputs.push_back(describe_port(output_name(outputs.as_list().size()), DType::f32, graph.node(id).shape));
  for (const auto& [name, file, backend, library, precision] : formats) {
    listed.push_back(Value::Map{{"name", name},
                                {"file", file},
                                {"precision", precision},
                                {"backend", backend},
                                {"library", library}});
  }
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (file.filename() != kManifest) files.set(file.filename().string(), file_checksum(file));
  }
  write_json(kManifest, Value::Map{{"format", kMark},
                                   {"version", kVersion},
                                   {"vega", VEGA_VERSION},
                                   {"inputs", inputs},
                                   {"outputs", outputs},
                                   {"formats", listed},
                                   {"plugins", list_plugins(factory, *this)},
                                   {"files", files}});
}

}  // namespace vega
