#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/support.hpp"
#include "vega/engine.hpp"
#include "vega/model.hpp"
#include "vega/operation.hpp"

namespace vega::test {
namespace {

using Floats = std::vector<float>;
using Kind = op::Activation::Kind;
using testing::FloatNear;
using testing::Pointwise;

Floats copy(std::span<const float> values) { return {values.begin(), values.end()}; }

/// A plan with random weights, inputs and output gradients, which are the same for every engine.
struct Bench {
  Bench(const Graph& graph, const std::string& engine, std::int64_t size = 3)
      : plan(factory().create<Engine>(ClassSpec::flat(yaml(engine)))->compile(graph, {.batch_size = size})),
        batch{.size = size},
        direction(size * element_count(graph.node(graph.outputs()[0]).shape)) {
    Rng rng(1);
    Weights weights = initial_weights(graph, rng);
    for (auto& [name, tensor] : weights) {
      for (float& value : tensor.as<float>()) value += rng.uniform(-0.2, 0.2);
    }
    WeightLayout(graph).pack(weights, true, plan->parameters());
    WeightLayout(graph).pack(weights, false, plan->statistics());
    Tensor& input = batch.inputs.emplace_back(DType::f32, Shape{size, element_count(graph.node(0).shape)});
    for (float& value : input.as<float>()) value = rng.normal();
    for (float& value : direction) value = rng.normal();
  }

  [[nodiscard]] Floats forward(std::uint64_t seed = 0) const {
    return copy(plan->forward(batch, Rng(seed))[0]);
  }
  [[nodiscard]] double loss() const {
    return std::inner_product(direction.begin(), direction.end(), forward().begin(), 0.0);
  }
  [[nodiscard]] Floats gradients() const {
    plan->forward(batch, Rng(0));
    plan->backward({direction});
    return copy(plan->gradients());
  }
  [[nodiscard]] Floats infer() const {
    plan->prepare_inference();
    return copy(plan->infer(batch)[0]);
  }

  std::unique_ptr<Plan> plan;
  Batch batch;
  Floats direction;
};

/// A convolution to 4x5x6, then `op` on as many copies of that as it takes.
Graph around(const Primitive& op, int inputs = 1) {
  Graph graph;
  const NodeId input = graph.add("input", op::Input{.shape = {2, 5, 6}});
  std::vector<NodeId> sources(inputs);
  for (int i = 0; i < inputs; ++i) {
    sources[i] = graph.add(fmt::format("conv{}", i), op::Conv{.out_channels = 4, .padding = {1, 1}}, {input});
  }
  graph.set_outputs({graph.add("tested", op, sources)});
  return graph;
}

Graph noisy_gate() {
  static const ClassFactory classes = ClassFactory::standard({NOISY_GATE});
  return around(op::Custom{"NoisyGate", {}, classes.create<Operation>({"NoisyGate", {}})});
}

void expect_same(const Graph& graph, const std::string& engine, std::int64_t size = 3) {
  const Bench torch(graph, "Torch", size);
  const Bench other(graph, engine, size);
  EXPECT_THAT(other.forward(), Pointwise(FloatNear(1e-4), torch.forward()));
  EXPECT_THAT(other.gradients(), Pointwise(FloatNear(1e-3), torch.gradients()));
  EXPECT_THAT(copy(other.plan->statistics()), Pointwise(FloatNear(1e-5), copy(torch.plan->statistics())));
  EXPECT_THAT(other.infer(), Pointwise(FloatNear(1e-4), torch.infer()));
}

// The two engines share no arithmetic, and Native is held to a float64 reference.
TEST(TorchEngine, EveryPrimitiveAgreesWithTheNativeEngine) {
  std::vector<Graph> graphs{
      around(
          op::Conv{.out_channels = 3, .kernel = {2, 3}, .stride = {2, 1}, .dilation = {1, 2}, .bias = true}),
      around(op::Conv{.out_channels = 5, .kernel = {1, 1}, .stride = {2, 2}}),
      around(op::Conv{.out_channels = 4, .groups = 4}),
      around(op::BatchNorm{.momentum = 0.3}),
      around(op::BatchNorm{.affine = false}),
      around(op::GroupNorm{.groups = 2}),
      around(op::Pool{.kernel = {3, 3}, .padding = {1, 1}}),
      around(op::Pool{.kind = op::Pool::Kind::average, .padding = {1, 1}, .count_include_pad = false}),
      around(op::AdaptiveAvgPool{{2, 4}}),
      around(op::AdaptiveAvgPool{}),
      around(op::Softmax{}),
      around(op::Reshape{{120}}),
      around(op::Reshape{{6, 10, 2}}),
      around(op::Zero{2}),
      around(op::Add{}, 3),
      around(op::Mul{}, 2),
      around(op::Concat{}, 2)};
  for (const Kind kind : {Kind::relu, Kind::relu6, Kind::leaky_relu, Kind::hswish, Kind::hsigmoid,
                          Kind::sigmoid, Kind::tanh, Kind::silu}) {
    graphs.push_back(around(op::Activation{kind}));
  }
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    SCOPED_TRACE(i);
    expect_same(graphs[i], "Native");
    expect_same(graphs[i], "{type: Torch, as_device: true}");
  }
}

TEST(TorchEngine, WorkInPlaceSparesValuesThatAreUsedAgain) {
  Graph graph = around(op::Activation{});
  const NodeId twice = graph.add("twice", op::Add{}, {1, 1});
  graph.set_outputs({graph.add("sum", op::Add{}, {twice, 2, 1})});
  expect_same(graph, "Native");
}

TEST(TorchEngine, GroupNormMayComeFirst) {
  Graph graph;
  graph.set_outputs(
      {graph.add("norm", op::GroupNorm{2}, {graph.add("input", op::Input{.shape = {4, 3, 3}})})});
  expect_same(graph, "Native");
}

TEST(TorchEngine, BatchNormOfALoneValueLeavesTheStatisticsAlone) {
  Graph graph = around(op::AdaptiveAvgPool{});
  graph.set_outputs({graph.add("norm", op::BatchNorm{}, graph.outputs())});
  const Bench bench(graph, "Torch", 1);
  const Floats before = copy(bench.plan->statistics());
  EXPECT_THAT(bench.gradients(), testing::Each(testing::Not(testing::IsNan())));
  EXPECT_EQ(copy(bench.plan->statistics()), before);
  expect_same(graph, "Native", 1);
}

TEST(TorchEngine, SingleNodesServeTheNativeEngine) {
  expect_same(around(op::Conv{.out_channels = 6, .groups = 2, .bias = true}), "Native");
  const Graph custom = noisy_gate();
  EXPECT_THAT(Bench(custom, "Native").infer(), Pointwise(FloatNear(1e-4), Bench(custom, "Torch").infer()));
}

TEST(TorchEngine, GradientsThroughRandomOperationsMatchFiniteDifferences) {
  for (const Graph& graph : {noisy_gate(), around(op::Dropout{})}) {
    for (const char* engine : {"Torch", "Native"}) {
      const Bench bench(graph, engine);
      const Floats gradients = bench.gradients();
      constexpr float kStep = 1.0F / 64;
      for (const std::size_t i : {std::size_t{0}, std::size_t{41}, gradients.size() - 15}) {
        bench.plan->parameters()[i] += kStep;
        const double above = bench.loss();
        bench.plan->parameters()[i] -= 2 * kStep;
        EXPECT_NEAR(gradients[i], (above - bench.loss()) / (2 * kStep), 2e-3) << engine << " " << i;
        bench.plan->parameters()[i] += kStep;
      }
    }
  }
}

TEST(TorchEngine, TheGivenRngAloneDecidesDropout) {
  const Graph graph = around(op::Dropout{0.25});
  const Bench bench(graph, "Torch", 16);
  const Floats dropped = bench.forward(1);
  EXPECT_NE(bench.forward(2), dropped);
  EXPECT_EQ(bench.forward(1), dropped);
  EXPECT_NEAR(std::ranges::count(dropped, 0.0F), dropped.size() / 4.0, 80);
  const Floats whole = bench.infer();
  for (std::size_t i = 0; i < whole.size(); ++i) {
    EXPECT_TRUE(dropped[i] == 0 || std::abs(dropped[i] - (whole[i] / 0.75)) < 1e-5) << i;
  }
}

}  // namespace
}  // namespace vega::test
