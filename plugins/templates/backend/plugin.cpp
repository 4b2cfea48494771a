#include <algorithm>

#include "vega/backend.hpp"
#include "vega/model.hpp"
#include "vega/plugin.hpp"

namespace {

class MlpSession final : public vega::Session {
 public:
  MlpSession(const std::filesystem::path& file, const vega::Graph& graph) {
    const vega::Model model{graph, vega::select_weights(graph, vega::read_safetensors(file).tensors, file)};
    for (vega::NodeId id = 1; id < std::ssize(graph.nodes()); ++id) {
      const vega::Node& node = graph.node(id);
      const bool follows = node.inputs == std::vector{id - 1};
      const auto* activation = std::get_if<vega::op::Activation>(&node.op);
      if (follows && std::holds_alternative<vega::op::Dropout>(node.op)) continue;
      if (follows && std::holds_alternative<vega::op::Linear>(node.op) && node.weights.size() == 2) {
        layers_.push_back({model.weight(id, 0), model.weight(id, 1)});
      } else if (follows && !layers_.empty() && activation != nullptr &&
                 activation->kind == vega::op::Activation::Kind::relu) {
        layers_.back().relu = true;
      } else {
        throw vega::InputError({file}, "MyClass runs chains of linear layers and ReLU, but not '{}'",
                               node.name);
      }
    }
  }

  const Outputs& infer(const vega::Batch& batch) override {
    std::span<const float> input = batch.inputs[0].as<float>();
    for (Layer& layer : layers_) input = layer.run(input, batch.size);
    return outputs_ = {input};
  }

 private:
  struct Layer {
    vega::Tensor weight;
    vega::Tensor bias;
    bool relu = false;
    std::vector<float> output;

    std::span<const float> run(std::span<const float> input, std::int64_t samples) {
      const std::int64_t width = weight.shape[1];
      output.clear();
      for (std::int64_t sample = 0; sample < samples; ++sample) {
        for (std::int64_t unit = 0; unit < weight.shape[0]; ++unit) {
          float sum = bias.as<float>()[unit];
          for (std::int64_t i = 0; i < width; ++i)
            sum += weight.row<float>(unit)[i] * input[(sample * width) + i];
          output.push_back(relu ? std::max(sum, 0.F) : sum);
        }
      }
      return output;
    }
  };

  std::vector<Layer> layers_;
  Outputs outputs_;
};

/// Runs an MLP in plain loops, as a port to a small device would.
class PlainLoops final : public vega::Backend {
 public:
  [[nodiscard]] std::unique_ptr<vega::Session> load(const std::filesystem::path& file,
                                                    const vega::Graph& graph,
                                                    const vega::SessionOptions& /*options*/) const override {
    return std::make_unique<MlpSession>(file, graph);
  }
  [[nodiscard]] std::string library() const override { return "my_plugin 1"; }
};

}  // namespace

VEGA_PLUGIN(registry) { registry.add<vega::Backend, PlainLoops>("MyClass", "Runs an MLP in plain loops."); }
