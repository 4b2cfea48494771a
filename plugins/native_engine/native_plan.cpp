#include "native_plan.hpp"

#include "arena.hpp"
#include "team.hpp"
#include "translate.hpp"
#include "vega/class_factory.hpp"

namespace vega::native {
namespace {

// The training or the inference program, with its memory.
class Pipeline {
 public:
  Pipeline(const Host& host, Builder&& builder)
      : ports_(translate(host, builder)),
        schedule_(builder.finish(), builder.max_batch(), builder.team()),

        outputs_(ports_.outputs.size()) {}

  const Plan::Outputs& forward(const Batch& batch) {
    for (std::size_t i = 0; i < ports_.inputs.size(); ++i)
      bind(*ports_.inputs[i], batch.inputs[i].as<float>());
    schedule_.run_forward(batch.size);
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const Buffer& output = *ports_.outputs[i];
      outputs_[i] = {output.area.data, static_cast<std::size_t>(batch.size * output.sample_size())};
    }
    return outputs_;
  }

  void backward(const Plan::Outputs& gradients, Index batch,
                const std::function<void(std::size_t)>& on_final) {
    const auto covers = [](auto gradient, auto output) { return gradient.size() >= output.size(); };
    if (!std::ranges::equal(gradients, outputs_, covers))
      throw std::invalid_argument("the gradients do not match the outputs");
    for (std::size_t i = 0; i < gradients.size(); ++i) bind(*ports_.output_gradients[i], gradients[i]);
    schedule_.run_backward(batch, on_final);
  }

 private:
  // No step writes to an external buffer.
  static void bind(Buffer& buffer, std::span<const float> values) {
    buffer.area.data = const_cast<float*>(values.data());
  }

  Ports ports_;
  Schedule schedule_;

  Plan::Outputs outputs_;
};

class NativePlan : public Plan {
 public:
  NativePlan(const Graph& graph, const PlanOptions& options, const ClassFactory& factory)
      : graph_(graph),
        options_(options),
        factory_(factory),
        input_nodes_(graph.inputs()),
        layout_(graph),
        parameters_(static_cast<Index>(layout_.parameter_size())),
        gradients_(options.training ? parameters_.size() : 0),
        statistics_(layout_.statistic_size()),
        team_(options.threads) {
    (options.training ? training_ : inference_) = build(options.training);
  }

  std::span<float> parameters() override { return parameters_.floats(); }
  std::span<float> gradients() override { return gradients_.floats(); }
  std::span<float> statistics() override { return statistics_; }

  const Outputs& forward(const Batch& batch, const Rng& rng) override {
    if (!training_) throw std::logic_error("this plan was not compiled for training");
    check(batch);
    training_call_ = {.batch = batch.size, .rng = rng};
    return training_->forward(batch);
  }

  // Steps overwrite the gradients that they reach, and nothing reaches those of unused nodes.
  void backward(const Outputs& output_gradients) override {
    if (training_call_.batch == 0) throw std::logic_error("backward needs a forward pass of its own");
    for (const std::span<float> gradient : unreached_) std::ranges::fill(gradient, 0.0F);
    training_->backward(output_gradients, training_call_.batch, on_gradients_final);
    training_call_.batch = 0;
  }

  void prepare_inference() override { ++inference_call_.weights_version; }

  const Outputs& infer(const Batch& batch) override {
    check(batch);
    if (!inference_) inference_ = build(false);
    inference_call_.batch = batch.size;
    return inference_->forward(batch);
  }

 private:
  std::unique_ptr<Pipeline> build(bool training) {
    if (training) find_unreached_gradients();
    const Host host{
        .graph = &graph_,
        .layout = &layout_,
        .parameters = parameters_.data(),
        .gradients = training ? gradients_.data() : nullptr,
        .statistics = statistics_.data(),
        .compile_node = [this](NodeId node) {
          return factory_.create<Engine>({.type = Value("Torch")})->compile_node(graph_, node, options_);
        }};
    return std::make_unique<Pipeline>(
        host, Builder(training ? training_call_ : inference_call_, team_, options_.batch_size, training));
  }

  void find_unreached_gradients() {
    std::vector<bool> reached(graph_.nodes().size());
    for (const NodeId output : graph_.outputs()) reached[output] = true;
    for (auto id = static_cast<NodeId>(reached.size()) - 1; id >= 0; --id) {
      const Node& node = graph_.node(id);
      if (reached[id]) {
        if (std::holds_alternative<op::Zero>(node.op)) continue;
        for (const NodeId input : node.inputs) reached[input] = true;
        continue;
      }
      for (std::size_t i = 0; i < node.weights.size(); ++i) {
        if (!node.weights[i].trainable) continue;
        unreached_.push_back(
            gradients().subspan(layout_.offset(id, i), element_count(node.weights[i].shape)));
      }
    }
  }

  void check(const Batch& batch) const {
    if (batch.size < 1 || batch.size > options_.batch_size) {
      throw std::invalid_argument(
          fmt::format("a batch of {} samples, in a plan for 1 to {}", batch.size, options_.batch_size));
    }
    const auto suits = [&](const Tensor& given, NodeId id) {
      const auto& input = std::get<op::Input>(graph_.node(id).op);
      return given.dtype == input.dtype &&
             given.bytes.size() >= batch.size * element_count(input.shape) * size_of(input.dtype);
    };
    if (!std::ranges::equal(batch.inputs, input_nodes_, suits))
      throw std::invalid_argument("the batch does not match the graph's inputs");
  }

  const Graph& graph_;
  PlanOptions options_;
  const ClassFactory& factory_;
  std::vector<NodeId> input_nodes_;
  WeightLayout layout_;
  Arena parameters_;
  Arena gradients_;
  std::vector<float> statistics_;
  std::vector<std::span<float>> unreached_;
  Team team_;
  Call training_call_;
  Call inference_call_;
  std::unique_ptr<Pipeline> training_;
  std::unique_ptr<Pipeline> inference_;
};

}  // namespace

std::unique_ptr<Plan> compile(const Graph& graph, const PlanOptions& options, const ClassFactory& factory) {
  if (options.device != "cpu")
    throw InputError(fmt::format("the Native engine runs on the CPU, not on {}", options.device));
  if (options.batch_size < 1) throw std::invalid_argument("a plan needs a batch size of at least 1");
  return std::make_unique<NativePlan>(graph, options, factory);
}

}  // namespace vega::native
