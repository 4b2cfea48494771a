// The Native engine against LibTorch, which also runs one node for it.
#include <cmath>

#include "tests/support/support.hpp"
#include "vega/engine.hpp"

namespace vega::test {
namespace {

Graph network() {
  Graph graph;
  NodeId tip = graph.add("input", op::Input{.shape = {3, 14, 12}});
  for (const Primitive& op : std::vector<Primitive>{
           op::Conv{.out_channels = 18, .padding = {1, 1}, .bias = true},
           op::Pool{.kernel = {3, 3}, .padding = {1, 1}}, op::Conv{.out_channels = 24, .padding = {1, 1}},
           op::BatchNorm(), op::Activation{op::Activation::Kind::hswish},
           op::Conv{.out_channels = 12, .padding = {1, 1}, .groups = 3, .bias = true},
           op::GroupNorm{.groups = 2}, op::Activation(),
           op::Conv{.out_channels = 12, .padding = {1, 1}, .groups = 12}, op::AdaptiveAvgPool{{3, 4}},
           op::Reshape{{144}}, op::Linear{.out_features = 5}, op::Softmax()}) {
    tip = graph.add(fmt::format("node{}", tip), op, {tip});
  }
  graph.set_outputs({tip});
  return graph;
}

// The outputs of training, the gradients, the statistics and the outputs of inference.
std::vector<std::vector<float>> run(const Graph& graph, const std::string& engine) {
  const auto plan = factory().create<Engine>({.type = Value(engine)})->compile(graph, {.batch_size = 8});
  Rng rng(1);
  for (float& value : plan->parameters()) value = static_cast<float>(rng.uniform(-0.4, 0.4));
  std::ranges::fill(plan->statistics(), 1.0F);
  Batch batch{.size = 6, .inputs = {Tensor(DType::f32, {6, 14, 12, 3})}};
  for (float& value : batch.inputs[0].as<float>()) value = static_cast<float>(rng.normal());

  std::vector<std::vector<float>> results;
  const auto keep = [&](std::span<const float> values) {
    results.emplace_back(values.begin(), values.end());
  };
  keep(plan->forward(batch, rng)[0]);
  plan->backward({results[0]});
  keep(plan->gradients());
  keep(plan->statistics());
  plan->prepare_inference();
  keep(plan->infer(batch)[0]);
  return results;
}

TEST(NativeEngine, AgreesWithLibTorch) {
  const Graph graph = network();
  const auto ours = run(graph, "Native");
  const auto theirs = run(graph, "Torch");
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const float largest =
        std::abs(std::ranges::max(theirs[i], {}, [](float value) { return std::abs(value); }));
    EXPECT_THAT(ours[i], testing::Pointwise(testing::FloatNear(1e-4F * largest), theirs[i]))
        << "result " << i;
  }
}

}  // namespace
}  // namespace vega::test
