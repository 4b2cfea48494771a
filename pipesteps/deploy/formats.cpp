#include "pipesteps/deploy/formats.hpp"

#include <algorithm>
#include <array>

#include "vega/backend.hpp"
#include "vega/exporter.hpp"

namespace vega::deploy {

Format format_named(const ClassFactory& factory, const Value& name) {
  const std::array own = {&kNative, &kOnnx, &kTorchScript};
  std::vector<std::string> known;
  for (const Format* format : own) {
    if (format->name == name.as_string()) return *format;
    known.push_back(format->name);
  }
  Format found{.name = name.as_string()};
  for (const ClassInfo* info : factory.classes()) {
    const bool exports = info->kind == Exporter::kKind;
    if (!exports && info->kind != Backend::kKind) continue;
    const auto uses_it = [&](const Format* format) {
      return info->name == format->exporter || info->name == format->backend;
    };
    if (std::ranges::any_of(own, uses_it)) continue;
    if (std::ranges::count(known, info->name) == 0) known.push_back(info->name);
    if (info == factory.find(info->kind, found.name)) (exports ? found.exporter : found.backend) = info->name;
  }
  if (found.exporter.empty() && found.backend.empty())
    throw InputError(name.origin(), "there is no format named '{}'{}", name, suggest(found.name, known));
  if (found.exporter.empty()) found.file = kNative.file;
  return found;
}

std::string obstacle(const ClassFactory& factory, const Format& format, const Graph& graph) {
  if (format.exporter.empty()) return {};
  for (const auto& [kind, name] :
       {std::pair(Exporter::kKind, format.exporter), {Backend::kKind, format.backend}}) {
    if (factory.find(kind, name) == nullptr)
      return fmt::format("this vega was built without the {} {}", kind, name);
  }
  for (const Node& node : graph.nodes()) {
    if (const auto* custom = std::get_if<op::Custom>(&node.op))
      return fmt::format("the layer '{}' is a plugin's operation, {}", node.name, custom->type);
  }
  // A protobuf message holds less than 2 GiB.
  constexpr std::int64_t kMostOnnxParameters = 500'000'000;
  if (format.name == kOnnx.name && graph.parameter_count() > kMostOnnxParameters)
    return "the weights pass ONNX's limit of 2 GB";
  return {};
}

}  // namespace vega::deploy
