#include "pipesteps/support/imported.hpp"

#include <algorithm>

#include "vega/importer.hpp"
#include "vega/log.hpp"

namespace vega::steps {
namespace {

/// The layer whose width is that of `id`.
NodeId source_of_width(const Graph& graph, NodeId id) {
  while (graph.node(id).multiply_accumulates == 0 && graph.node(id).inputs.size() == 1)
    id = graph.node(id).inputs[0];
  return id;
}

/// `graph` up to `output`, with `width` outputs in `layer` and all that follows.
Graph with_width(const Graph& graph, NodeId layer, std::int64_t width, NodeId output) {
  Graph changed;
  const std::int64_t before = graph.node(layer).shape[0];
  for (NodeId id = 0; id <= output; ++id) {
    Node node = graph.node(id);
    if (auto* linear = std::get_if<op::Linear>(&node.op); linear != nullptr && id == layer)
      linear->out_features = width;
    if (auto* conv = std::get_if<op::Conv>(&node.op); conv != nullptr && id == layer)
      conv->out_channels = width;
    if (auto* reshape = std::get_if<op::Reshape>(&node.op); reshape != nullptr && id > layer)
      reshape->shape[0] = reshape->shape[0] * width / before;
    changed.add(node.name, node.op, node.inputs);
  }
  changed.set_outputs({output});
  return changed;
}

}  // namespace

Handover import_model(const StepContext& step, const ModelSection& model, const std::filesystem::path& file) {
  const Origin& origin = model.imported.origin();
  const std::string file_key = step.section("model")["onnx_file"].is_null() ? "import_file" : "onnx_file";
  for (const auto& [key, value] : step.section("model").as_map()) {
    if (key == file_key || key == "importer" || key == "refitter" || key == "head" || value.is_null())
      continue;
    throw InputError(value.origin(), "this cannot stand beside {}, which gives the network and its weights",
                     file_key);
  }
  if (model.importer.is_null() && step.factory.find(Importer::kKind, "Onnx") == nullptr)
    throw InputError(origin, "this vega was built without ONNX");
  if (step.section("dataset").is_null()) throw InputError(origin, "a step with this key needs a 'dataset'");
  const DataSource data(step.factory, step.section("dataset"),
                        {static_cast<std::uint64_t>(step.settings.seed)});
  const Signature& signature = data.signature();
  const Graph graph = step.factory.create<Importer>(ClassSpec::flat(model.importer, "Onnx"))
                          ->read(file, signature.inputs.at(0).shape)
                          .graph;
  if (graph.outputs().size() != 1)
    throw InputError(origin, "the model has {} outputs, but must have one", graph.outputs().size());

  NodeId output = graph.outputs()[0];
  if (signature.task == Task::classification && std::holds_alternative<op::Softmax>(graph.node(output).op)) {
    log::warn_once(origin, "the last softmax is left out, since the loss and vega predict apply their own");
    output = graph.node(output).inputs[0];
  }
  const NodeId last = source_of_width(graph, output);
  const Node& layer = graph.node(last);
  const auto covers = [&](const std::string& prefix) { return (layer.name + ".weight").starts_with(prefix); };
  const bool fresh = std::ranges::any_of(model.head, covers);
  if (!fresh && graph.node(output).shape != Shape{signature.outputs}) {
    throw InputError(
        origin, "the model gives {} values, but the data needs {}; to train a new last layer, add 'head: {}'",
        to_string(graph.node(output).shape), signature.outputs, layer.name);
  }
  Value description = describe(with_width(graph, last, fresh ? signature.outputs : layer.shape[0], output));
  return {.description = description.set_origin(origin), .weights = file};
}

}  // namespace vega::steps
