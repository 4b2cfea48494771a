// The rules that speed and memory rest on, checked without a clock.
#include "comparison.hpp"
#include "plugins/native_engine/layers.hpp"
#include "plugins/native_engine/team.hpp"
#include "plugins/native_engine/translate.hpp"

namespace vega::test {
namespace {

using testing::ElementsAre;

constexpr std::int64_t kBatch = 64;

Graph residual_blocks(int count) {
  Chain chain({16, 32, 32});
  const op::Conv conv{.out_channels = 16, .padding = {1, 1}};
  chain.add(op::Conv{.out_channels = 16, .kernel = {1, 1}});
  for (int i = 0; i < count; ++i) {
    const NodeId skip = chain.last();
    for (const Primitive& op :
         std::vector<Primitive>{conv, op::BatchNorm(), op::Activation(), conv, op::BatchNorm()})
      chain.add(op);
    chain.add(op::Add(), {skip, chain.last()});
    chain.add(op::Activation());
  }
  chain.add(op::AdaptiveAvgPool());
  return chain.graph;
}

// A program that is only looked at.
struct Rewritten {
  Rewritten(const Graph& graph, bool training) {
    const WeightLayout layout(graph);
    std::vector<float> weights(layout.parameter_size());
    const native::Call call;
    native::Team team(1);
    native::Builder builder(call, team, kBatch, training);
    native::translate({&graph, &layout, weights.data(), weights.data(), weights.data()}, builder);
    native::Program program = builder.finish();
    for (const native::Step& step : program.steps) steps.push_back(step.name);
    floats = native::Schedule(std::move(program), kBatch, team).memory_size();
  }

  std::vector<std::string> steps;
  std::int64_t floats = 0;
};

TEST(Rewrite, FoldsNormAddAndReluIntoConvolutionsForInference) {
  EXPECT_THAT(Rewritten(residual_blocks(1), false).steps,
              ElementsAre("direct", "winograd", "winograd", "average pool", "copy"));
}

TEST(Rewrite, FusesNormAddAndReluForTraining) {
  const std::vector<std::string> steps = Rewritten(residual_blocks(1), true).steps;
  EXPECT_EQ(std::ranges::count(steps, "pointwise"), 3);  // One of them recomputes.
  EXPECT_EQ(std::ranges::count(steps, "pointwise backward"), 2);
}

TEST(Rewrite, KeepsThreeMapsForEachBlockInTrainingAndNoneInInference) {
  if (!native::kReuses) GTEST_SKIP() << "memory is not reused under AddressSanitizer";
  constexpr double kMap = kBatch * 16 * 32 * 32;
  EXPECT_NEAR(
      (Rewritten(residual_blocks(6), true).floats - Rewritten(residual_blocks(2), true).floats) / kMap, 4 * 3,
      0.2);
  EXPECT_LT(Rewritten(residual_blocks(3), false).floats, kMap / 2);
}

TEST(Rewrite, ChoosesWinogradByShape) {
  const auto tile = [](std::int64_t filter, std::int64_t stride, std::int64_t side, std::int64_t batch) {
    const kernels::Slide slide{.size = filter, .stride = stride};
    const auto method = native::choose_winograd({slide, slide, 128, 128, side, side}, batch);
    return method ? method->tile : 0;
  };
  EXPECT_EQ(tile(3, 1, 16, kBatch), 4);
  EXPECT_EQ(tile(3, 1, 2, kBatch), 2);
  EXPECT_EQ(tile(5, 1, 16, kBatch), 4);
  EXPECT_EQ(tile(5, 1, 2, kBatch), 2);
  EXPECT_EQ(tile(7, 1, 16, kBatch), 2);
  EXPECT_EQ(tile(3, 1, 2, 1), 0);
  EXPECT_EQ(tile(3, 2, 16, kBatch), 0);
  EXPECT_EQ(tile(1, 1, 16, kBatch), 0);
}

}  // namespace
}  // namespace vega::test
