#include "plugins/torch_engine/plan.hpp"

#include <c10/core/DeviceGuard.h>
#include <c10/core/GradMode.h>

#include "plugins/torch_engine/device.hpp"
#include "plugins/torch_engine/operators.hpp"

namespace vega::torch_engine {
namespace {

class TorchPlan final : public Plan {
 public:
  TorchPlan(const Graph& graph, const PlanOptions& options, bool as_device)
      : graph_(graph),
        layout_(graph),
        where_(find_device(options.device)),
        remote_(as_device || !where_.is_cpu()),
        mixed_precision_(options.mixed_precision),
        parameters_(layout_.parameter_size(), where_, remote_),
        gradients_(options.training ? layout_.parameter_size() : 0, where_, remote_),
        statistics_(layout_.statistic_size(), where_, remote_),
        steps_(graph.nodes().size()),
        host_outputs_(graph.outputs().size()) {
    view_weights(options.training);
    find_last_uses();
  }

  std::span<float> parameters() override { return parameters_.on_host(); }
  std::span<float> gradients() override { return gradients_.on_host(); }
  std::span<float> statistics() override { return statistics_.on_host(); }
  Device* device() override { return remote_ ? &device_ : nullptr; }

  const Outputs& forward(const Batch& batch, const Rng& rng) override { return pass(batch, true, rng); }
  void prepare_inference() override {}
  const Outputs& infer(const Batch& batch) override { return pass(batch, false, Rng(0)); }

  void backward(const Outputs& output_gradients) override {
    const c10::DeviceGuard guard(where_);
    gradients_.write_back();
    Tensors given;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      given.push_back(wrap(output_gradients.at(i).data(), results_[i].sizes().vec()).to(where_));
    }
    differentiate(std::exchange(results_, {}), given, trainable_, trainable_gradients_);
  }

 private:
  struct Step {
    Tensors weights;
    /// The node after which this one's output is dropped.
    NodeId last_use = 0;
    int uses = 0;
  };

  struct Remote final : Device {
    explicit Remote(TorchPlan& owner) : plan(owner) {}
    DeviceArray parameters() override { return plan.parameters_.on_device(); }
    DeviceArray gradients() override { return plan.gradients_.on_device(); }
    std::unique_ptr<SampleStore> reserve(std::int64_t count) override {
      return TensorStore::reserve(plan.graph_, count, plan.where_);
    }
    void read_from(const SampleStore& store, std::span<const std::int64_t> positions) override {
      next_inputs = dynamic_cast<const TensorStore&>(store).take(positions);
    }

    TorchPlan& plan;
    Tensors next_inputs;
  };

  void view_weights(bool training) {
    for (NodeId id = 0; id < std::ssize(steps_); ++id) {
      for (const WeightSpec& spec : graph_.node(id).weights) {
        const std::size_t offset = layout_.offset(id, steps_[id].weights.size());
        const at::Tensor weight = (spec.trainable ? parameters_ : statistics_).view(offset, spec.shape);
        steps_[id].weights.push_back(weight);
        if (!spec.trainable || !training) continue;
        trainable_.push_back(weight.requires_grad_());
        trainable_gradients_.push_back(gradients_.view(offset, spec.shape));
      }
    }
  }

  void find_last_uses() {
    const auto use = [&](NodeId used, NodeId user) {
      steps_[used].last_use = user;
      ++steps_[used].uses;
    };
    const auto end = static_cast<NodeId>(steps_.size());
    for (NodeId id = 0; id < end; ++id) {
      for (const NodeId input : graph_.node(id).inputs) use(input, id);
    }
    for (const NodeId output : graph_.outputs()) use(output, end);
  }

  const Outputs& pass(const Batch& batch, bool training, const Rng& rng) {
    const c10::DeviceGuard guard(where_);
    const c10::AutoGradMode grad_mode(training);
    parameters_.write_back();
    statistics_.write_back();
    results_.clear();

    Tensors given = std::exchange(device_.next_inputs, {});
    if (given.empty()) given = wrap_inputs(graph_, batch);
    auto next_given = given.begin();
    Tensors values(steps_.size());
    for (NodeId id = 0; id < std::ssize(steps_); ++id) {
      const Node& node = graph_.node(id);
      if (node.inputs.empty()) {
        values[id] = (next_given++)->to(where_);
        continue;
      }
      Tensors inputs;
      for (const NodeId input : node.inputs) inputs.push_back(values[input]);
      for (const NodeId input : node.inputs) {
        if (steps_[input].last_use == id) values[input].reset();
      }
      const NodeId first = node.inputs[0];
      const bool in_place = steps_[first].uses == 1 && output_is_disposable(graph_.node(first));
      values[id] =
          run(node, std::move(inputs), steps_[id].weights, {training, mixed_precision_, in_place, rng});
    }
    for (const NodeId output : graph_.outputs()) results_.push_back(values[output].to(at::kFloat));
    return fetch_results();
  }

  const Outputs& fetch_results() {
    outputs_.clear();
    for (std::size_t i = 0; i < results_.size(); ++i) {
      host_outputs_[i].resize(results_[i].numel());
      wrap(host_outputs_[i].data(), results_[i].sizes().vec()).copy_(results_[i].detach());
      outputs_.emplace_back(host_outputs_[i]);
    }
    return outputs_;
  }

  const Graph& graph_;
  WeightLayout layout_;
  at::Device where_;
  bool remote_;
  bool mixed_precision_;
  FlatArray parameters_;
  FlatArray gradients_;
  FlatArray statistics_;
  Remote device_{*this};
  std::vector<Step> steps_;
  Tensors trainable_;
  Tensors trainable_gradients_;
  /// The last pass's outputs, which hold its autograd graph.
  Tensors results_;
  std::vector<std::vector<float>> host_outputs_;
  Outputs outputs_;
};

class TorchKernel final : public NodeKernel {
 public:
  TorchKernel(const Graph& graph, NodeId node) : graph_(graph), node_(graph.node(node)) {}

  void forward(std::int64_t batch_size, const Buffers& values, bool training, const Rng& rng) override {
    const c10::AutoGradMode grad_mode(training);
    inputs_.clear();
    weights_.clear();
    for (const NodeId id : node_.inputs) {
      const Node& source = graph_.node(id);
      const at::Tensor input =
          wrap(values.inputs.at(inputs_.size()), batched(batch_size, source.shape), output_type(source));
      inputs_.push_back(input.requires_grad_(training && input.is_floating_point()));
    }
    for (const WeightSpec& spec : node_.weights) {
      const at::Tensor weight = wrap(values.weights.at(weights_.size()), spec.shape);
      weights_.push_back(weight.requires_grad_(training && spec.trainable));
    }
    result_ = run(node_, inputs_, weights_, {.training = training, .rng = rng});
    wrap(values.output, result_.sizes().vec()).copy_(result_.detach());
    if (!training) result_.reset();
  }

  void backward(const Buffers& gradients) override {
    Tensors sources;
    Tensors targets;
    const auto collect = [&](const Tensors& tensors, const std::vector<float*>& buffers) {
      for (std::size_t i = 0; i < std::min(tensors.size(), buffers.size()); ++i) {
        if (buffers[i] == nullptr || !tensors[i].requires_grad()) continue;
        sources.push_back(tensors[i]);
        targets.push_back(wrap(buffers[i], tensors[i].sizes().vec()));
      }
    };
    collect(inputs_, gradients.inputs);
    collect(weights_, gradients.weights);
    differentiate({result_}, {wrap(gradients.output, result_.sizes().vec())}, sources, targets);
    result_.reset();
  }

 private:
  const Graph& graph_;
  const Node& node_;
  Tensors inputs_;
  Tensors weights_;
  at::Tensor result_;
};

}  // namespace

std::unique_ptr<Plan> make_plan(const Graph& graph, const PlanOptions& options, bool as_device) {
  return std::make_unique<TorchPlan>(graph, options, as_device);
}

std::unique_ptr<NodeKernel> make_kernel(const Graph& graph, NodeId node) {
  return std::make_unique<TorchKernel>(graph, node);
}

}  // namespace vega::torch_engine
