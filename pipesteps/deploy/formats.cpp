#include "pipesteps/deploy/formats.hpp"

#include "vega/backend.hpp"
#include "vega/exporter.hpp"

namespace vega::deploy {

const Format& format_named(const std::string& name) {
  for (const Format* format : {&kNative, &kOnnx, &kTorchScript}) {
    if (format->name == name) return *format;
  }
  throw std::logic_error("there is no format " + name);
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
