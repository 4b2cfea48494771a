#include "comparison.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <deque>
#include <ranges>

#include "plugins/native_engine/native_plan.hpp"
#include "reference.hpp"
#include "tests/plugins/kernels/each_target.hpp"

namespace vega::test {
namespace {

constexpr double kTolerance = 1e-4;
constexpr double kLeastMargin = 2e-5;

// A weight is to its first axis what a batch is to its samples.
Shape row_shape(const WeightSpec& spec) {
  return spec.shape.size() > 1 ? Shape(spec.shape.begin() + 1, spec.shape.end()) : Shape{1};
}

Variable variable(const Doubles& values) { return {.value = values, .gradient = Doubles(values.size())}; }

class ReferenceKernel : public NodeKernel {
 public:
  ReferenceKernel(const Graph& graph, NodeId node) : graph_(graph), node_(graph.node(node)) {}

  void forward(std::int64_t batch, const Buffers& values, bool training, const Rng& /*rng*/) override {
    batch_ = batch;
    operands_.clear();
    Application application{&graph_, &node_, batch, training, {}, {}, &output_, &margin_};
    const auto read = [&](float* from, const Shape& shape, std::int64_t count) {
      return &operands_.emplace_back(variable(from_channels_last(from, shape, count)), shape).first;
    };
    for (std::size_t i = 0; i < node_.inputs.size(); ++i) {
      application.inputs.push_back(read(values.inputs[i], graph_.node(node_.inputs[i]).shape, batch));
    }
    for (std::size_t i = 0; i < node_.weights.size(); ++i) {
      application.weights.push_back(
          read(values.weights[i], row_shape(node_.weights[i]), node_.weights[i].shape[0]));
    }
    backward_ = apply(application);
    std::ranges::copy(to_channels_last(output_.value, node_.shape), values.output);
  }

  void backward(const Buffers& gradients) override {
    output_.gradient = from_channels_last(gradients.output, node_.shape, batch_);
    backward_();
    std::vector<float*> targets = gradients.inputs;
    targets.insert(targets.end(), gradients.weights.begin(), gradients.weights.end());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (targets[i] != nullptr)
        std::ranges::copy(to_channels_last(operands_[i].first.gradient, operands_[i].second), targets[i]);
    }
  }

 private:
  const Graph& graph_;
  const Node& node_;
  std::int64_t batch_ = 0;
  std::deque<std::pair<Variable, Shape>> operands_;
  Variable output_;
  double margin_ = 1;
  std::function<void()> backward_;
};

class ReferenceEngine : public Engine {
 public:
  [[nodiscard]] std::unique_ptr<Plan> compile(const Graph& /*graph*/,
                                              const PlanOptions& /*options*/) const override {
    return nullptr;
  }
  [[nodiscard]] std::unique_ptr<NodeKernel> compile_node(const Graph& graph, NodeId node,
                                                         const PlanOptions& /*options*/) const override {
    return std::make_unique<ReferenceKernel>(graph, node);
  }
};

using Results = std::map<std::string, std::vector<float>>;

// Random weights, inputs and output gradients, and what the reference makes of them.
struct Example {
  Example(const Graph& graph, const Comparison& comparison, Rng rng)
      : batch(random_batch(graph, comparison.batch, rng)) {
    for (float& value : batch.inputs[0].as<float>()) value += comparison.input_offset;
    for (const Node& node : graph.nodes()) {
      for (const WeightSpec& spec : node.weights) {
        const double spread = spec.shape.size() > 1 ? 1 / std::sqrt(element_count(row_shape(spec))) : 0.3;
        const bool positive = spec.shape.size() == 1 && !spec.name.ends_with("bias");
        const std::span<float> values = (weights[spec.name] = Tensor(DType::f32, spec.shape)).as<float>();
        for (float& value : values)
          value = static_cast<float>(positive ? rng.uniform(0.5, 1.5) : spread * rng.normal());
        variables_[spec.name] = variable({values.begin(), values.end()});
      }
    }
    for (const NodeId output : graph.outputs()) {
      for (float& value :
           output_gradients.emplace_back(batch.size * element_count(graph.node(output).shape))) {
        value = static_cast<float>(rng.normal());
      }
    }
    run(graph, true);
    run(graph, false);
  }

  Batch batch;
  Weights weights;
  std::vector<std::vector<float>> output_gradients;
  Results expected;
  double margin = 1;

 private:
  void run(const Graph& graph, bool training) {
    std::vector<Variable> values(graph.nodes().size());
    std::vector<std::function<void()>> tape;
    auto input = batch.inputs.begin();
    for (std::size_t id = 0; id < values.size(); ++id) {
      const Node& node = graph.nodes()[id];
      if (node.inputs.empty()) {
        values[id] = variable(from_channels_last(input++->as<float>().data(), node.shape, batch.size));
        continue;
      }
      Application application{&graph, &node, batch.size, training, {}, {}, &values[id], &margin};
      for (const NodeId source : node.inputs) application.inputs.push_back(&values[source]);
      for (const WeightSpec& spec : node.weights) application.weights.push_back(&variables_[spec.name]);
      tape.push_back(apply(application));
    }
    for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
      const Shape& shape = graph.node(graph.outputs()[i]).shape;
      Variable& output = values[graph.outputs()[i]];
      expected[fmt::format("{} output {}", training ? "training" : "inference", i)] =
          to_channels_last(output.value, shape);
      std::ranges::transform(output.gradient,
                             from_channels_last(output_gradients[i].data(), shape, batch.size),
                             output.gradient.begin(), std::plus());
    }
    if (!training) return;
    for (const auto& backward : tape | std::views::reverse) backward();
    for (const Node& node : graph.nodes()) {
      for (const WeightSpec& spec : node.weights) {
        const Doubles& result = spec.trainable ? variables_[spec.name].gradient : variables_[spec.name].value;
        expected[spec.name].assign(result.begin(), result.end());
      }
    }
  }

  std::map<std::string, Variable> variables_;
};

// A first step on other data, of the largest size, shows that nothing is left over from one call to the next.
Results run_native(const Graph& graph, const Example& example, const PlanOptions& options) {
  const auto plan = native::compile(graph, options, factory_with_reference());
  const WeightLayout layout(graph);
  layout.pack(example.weights, true, plan->parameters());
  Rng rng(0);
  plan->backward(Plan::Outputs(plan->forward(random_batch(graph, options.batch_size, rng), rng)));
  std::ranges::fill(plan->gradients(), NAN);
  layout.pack(example.weights, false, plan->statistics());

  Results results;
  const auto keep = [&](const char* pass, const Plan::Outputs& outputs) {
    for (std::size_t i = 0; i < outputs.size(); ++i)
      results[fmt::format("{} output {}", pass, i)].assign(outputs[i].begin(), outputs[i].end());
  };
  keep("training", plan->forward(example.batch, rng));
  plan->backward({example.output_gradients.begin(), example.output_gradients.end()});
  plan->prepare_inference();
  keep("inference", plan->infer(example.batch));
  for (const Weights& group :
       {layout.unpack(plan->gradients(), true), layout.unpack(plan->statistics(), false)}) {
    for (const auto& [name, tensor] : group)
      results[name].assign(tensor.as<float>().begin(), tensor.as<float>().end());
  }
  return results;
}

float largest(const std::vector<float>& values) {
  float result = 0;
  for (const float value : values) result = std::max(result, std::abs(value));
  return result;
}

// Empty if there is none.
std::string first_difference(const Results& actual, const Results& expected) {
  // A gradient that is zero in theory, such as that of a shift before a norm, is held to the others' scale.
  float floor = 0;
  for (const auto& [name, values] : expected) floor = std::max(floor, largest(values) / 50);
  for (const auto& [name, values] : expected) {
    if (actual.at(name).size() != values.size()) return name + " has the wrong size";
    const bool is_gradient = name.ends_with("weight") || name.ends_with("bias");
    const double limit = kTolerance * std::max(largest(values), is_gradient ? floor : 0);
    const auto close = [&](float a, float b) { return std::abs(a - b) <= limit; };
    const auto [got, wanted] = std::ranges::mismatch(actual.at(name), values, close);
    if (wanted == values.end()) continue;
    return fmt::format("{}[{}] is {}, not {} within {}", name, wanted - values.begin(), *got, *wanted, limit);
  }
  return {};
}

}  // namespace

NodeId Chain::add(const Primitive& op, const std::vector<NodeId>& inputs) {
  graph.set_outputs({graph.add(fmt::format("node{}", graph.nodes().size()), op, inputs)});
  return last();
}

const ClassFactory& factory_with_reference() {
  static const ClassFactory factory = [] {
    Registry registry;
    registry.add<Engine, ReferenceEngine>("Torch", "Stands in for LibTorch.");
    ClassFactory made;
    made.add(std::move(registry), "test");
    return made;
  }();
  return factory;
}

Batch random_batch(const Graph& graph, std::int64_t size, Rng& rng) {
  Batch batch{.size = size};
  for (const NodeId input : graph.inputs()) {
    Tensor& tensor =
        batch.inputs.emplace_back(DType::f32, Shape{size, element_count(graph.node(input).shape)});
    for (float& value : tensor.as<float>()) value = static_cast<float>(rng.uniform(-2, 2));
  }
  return batch;
}

void expect_like_reference(const Graph& graph, const Comparison& comparison) {
  std::string outline = "primitive, inputs and shape of each node:";
  for (const Node& node : graph.nodes())
    outline += fmt::format("\n{}: {} {} {}", node.name, node.op.index(), node.inputs, node.shape);
  SCOPED_TRACE(outline);
  for (std::uint64_t attempt = 0; attempt < 100; ++attempt) {
    const Rng rng = Rng(comparison.seed).derive(attempt);
    const Example example(graph, comparison, rng);
    if (example.margin < kLeastMargin) continue;
    for_each_target([&] {
      for (const int threads : {1, 3}) {
        SCOPED_TRACE(fmt::format("{} threads", threads));
        const PlanOptions options{.batch_size = comparison.batch + comparison.spare_samples,
                                  .threads = threads};
        EXPECT_EQ(first_difference(run_native(graph, example, options), example.expected), "");
      }
    });
    return;
  }
  FAIL() << "every draw came too near a kink; make the graph smaller";
}

}  // namespace vega::test
