// Results are judged by the float64 reference, on an input that the pruner has not seen.

#include <algorithm>
#include <cmath>

#include "pipesteps/pruning/layer.hpp"
#include "pipesteps/pruning/pruner.hpp"
#include "pipesteps/pruning/solvers.hpp"
#include "tests/core/graph/models.hpp"

namespace vega::pruning {
namespace {

using test::difference;
using test::graph_of;
using test::images;
using test::with_random_weights;

Matrix noise(Index rows, Index columns, Rng& rng) {
  Matrix matrix(rows, columns);
  for (Index row = 0; row < rows; ++row) std::ranges::generate(matrix[row], [&] { return rng.normal(); });
  return matrix;
}

Calibration noise_for(const Graph& graph, int batches = 16, int threads = 1) {
  Calibration calibration{.engine = test::factory().create<Engine>({"Native", {}}), .threads = threads};
  Rng rng(7);
  for (int i = 0; i < batches; ++i) {
    Batch& batch = calibration.batches.emplace_back(Batch{.size = i + 1 < batches ? 32 : 5});
    for (const NodeId input : graph.inputs()) {
      const Shape shape{batch.size, element_count(graph.node(input).shape)};
      std::ranges::generate(batch.inputs.emplace_back(DType::f32, shape).as<float>(),
                            [&] { return rng.normal(); });
    }
  }
  return calibration;
}

/// Makes the second half of a node's channels equal to the first.
void duplicate_channels(Model& model, const std::string& node) {
  for (const WeightSpec& spec : model.graph.node(model.graph.find(node).value()).weights) {
    const std::span<float> values = model.weights.at(spec.name).as<float>();
    std::ranges::copy(values.first(values.size() / 2), values.begin() + (std::ssize(values) / 2));
  }
}

TEST(Matrix, ProductsMatchPlainSums) {
  Rng rng(1);
  const Matrix left = noise(300, 70, rng);
  const Matrix right = noise(300, 3, rng);
  const Matrix square = inner_products(left);
  const Matrix mixed = inner_products(left, right);
  const Matrix back = product(square, Solver(square).solve(mixed));
  for (Index i = 0; i < 70; ++i) {
    const auto sum = [&](const Matrix& other, Index j) {
      double total = 0;
      for (Index row = 0; row < 300; ++row) total += left[row][i] * other[row][j];
      return total;
    };
    for (Index j = 0; j < 70; ++j) ASSERT_NEAR(square[i][j], sum(left, j), 1e-3);
    for (Index j = 0; j < 3; ++j) ASSERT_NEAR(mixed[i][j], sum(right, j), 1e-3);
    for (Index j = 0; j < 3; ++j) ASSERT_NEAR(back[i][j], mixed[i][j], 1e-3);
  }
}

TEST(Elimination, CostsAddUpToTheErrorOfLeastSquares) {
  Rng rng(2);
  const Matrix inputs = product(noise(200, 12, rng), noise(12, 9, rng));
  const Matrix weights = noise(4, 9, rng);
  Matrix outputs(200, 4);
  for (Index row = 0; row < 200; ++row) {
    for (Index i = 0; i < 36; ++i) outputs[row][i / 9] += inputs[row][i % 9] * weights[i / 9][i % 9];
  }
  const std::vector<Index> candidates{1, 2, 4, 5, 8};
  Elimination elimination(inner_products(inputs), inner_products(weights), candidates);
  std::vector<Index> staying = run_of(0, 9);
  double predicted = 0;
  for (const Index candidate : {1, 4, 0, 3, 2}) {
    predicted += elimination.cost(candidate);
    elimination.remove(candidate);
    std::erase(staying, candidates[candidate]);
    const Matrix kept = inputs.part(run_of(0, 200), staying);
    const Matrix fitted = product(kept, Solver(inner_products(kept)).solve(inner_products(kept, outputs)));
    double error = 0;
    for (Index i = 0; i < 800; ++i) error += std::pow(fitted[i / 4][i % 4] - outputs[i / 4][i % 4], 2);
    EXPECT_NEAR(predicted, error, 1e-3 * error);
  }
}

TEST(Pruner, FindsDuplicateChannelsAndLosesNothingWithThem) {
  const Graph graph = graph_of(R"({modules: [a, b, c, d, e],
      a: {type: ConvBnRelu, C_out: 8, kernel_size: 3, padding: 1},
      b: {type: Conv2d, out_channels: 8, stride: 2, padding: 2, dilation: 2, bias: true},
      c: {type: Relu}, d: {type: View}, e: {type: Linear}})",
                               images({3, 5, 6}));
  Model model = with_random_weights(graph);
  for (const char* node : {"a.0", "a.1", "b"}) duplicate_channels(model, node);
  const Pruner pruner(model, noise_for(graph));
  const Selection halves = select(graph, pruner.map(), std::vector<std::int64_t>{4, 4}, pruner.importance());
  EXPECT_LT(difference(model, pruner.prune(halves)), 0.01);
  EXPECT_GT(difference(model, cut(model, pruner.map(), halves)), 0.3);
}

TEST(Pruner, TakesTheBudgetFromTheLayerThatCanSpareIt) {
  for (const std::string spare : {"hidden.0", "hidden.1"}) {
    Model model = with_random_weights(graph_of("{type: Mlp, hidden: [32, 32]}", images({32}, 32)));
    duplicate_channels(model, spare);
    Pruner pruner(model, noise_for(model.graph));
    const Model pruned = pruner.prune(pruner.choose({0.67, 16}));
    EXPECT_EQ(test::shape_of(pruned.graph, spare), Shape{16});
    EXPECT_LT(difference(model, pruned), 0.02);
  }
}

TEST(Pruner, RemovesTheBlockThatDoesNothingIfItMay) {
  Model model = with_random_weights(
      graph_of("{type: ResNet, depth: 20, stages: 1, base_channel: 4}", images({3, 4, 4})));
  const std::string idle = "backbone.layers.BasicBlock1.block.0.";
  for (const char* name : {"batch2.weight", "batch2.bias"})
    std::ranges::fill(model.weights.at(idle + name).as<float>(), 0.0F);
  Pruner pruner(model, noise_for(model.graph));
  const Model pruned = pruner.prune(pruner.choose({0.72, 4}));
  EXPECT_FALSE(pruned.graph.find(idle + "conv"));
  EXPECT_LT(difference(model, pruned), 1e-3);
  EXPECT_TRUE(Pruner(model, noise_for(model.graph), false).choose({0.72, 4}).removed.empty());
}

TEST(Pruner, LeavesBatchNormsWithTheStatisticsThatTheyMeet) {
  const Model model = with_random_weights(
      graph_of("{modules: [a, b, c], a: {type: ConvBnRelu, C_out: 8, kernel_size: 1}, "
               "b: {type: ConvBnRelu, C_out: 4, kernel_size: 3}, c: {type: LinearClassificationHead}}",
               images({3, 5, 5})));
  const Calibration calibration = noise_for(model.graph);
  const Pruner pruner(model, calibration);
  const Model pruned =
      pruner.prune(select(model.graph, pruner.map(), std::vector<std::int64_t>{3, 4}, pruner.importance()));
  const Shape shape = test::shape_of(pruned.graph, "b.0");
  Matrix met = gather(Activations(pruned, calibration).of(*pruned.graph.find("b.0")), shape,
                      draw_sites(calibration, shape, 10'000, Rng(0)), run_of(0, 4));
  const std::vector<double> means = met.column_means();
  met.shift(means, -1);
  for (Index i = 0; i < 4; ++i) {
    EXPECT_NEAR(pruned.weights.at("b.1.running_mean").as<float>()[i], means[i], 1e-3);
    EXPECT_NEAR(pruned.weights.at("b.1.running_var").as<float>()[i], inner_products(met)[i][i] / met.rows(),
                1e-3);
  }
}

TEST(Pruner, MeetsTheBudgetAndBeatsMagnitudesOnGeneratedGraphs) {
  int better = 0;
  constexpr int kGraphs = 60;
  for (int seed = 0; seed < kGraphs; ++seed) {
    const Model model = with_random_weights(test::random_graph(seed), seed);
    Pruner pruner(model, noise_for(model.graph, 8));
    const double keep = (1 + Pruner(model, noise_for(model.graph, 2), false).least_share()) / 2;
    const Model pruned = pruner.prune(pruner.choose({keep, 2}));
    ASSERT_LE(pruned.graph.multiply_accumulates(), keep * model.graph.multiply_accumulates()) << seed;
    ASSERT_LT(difference(model, pruned), 10) << seed;
    better += difference(model, pruned) <= difference(model, prune(model, {keep, 2})) ? 1 : 0;
    ASSERT_EQ(pruner.prune(pruner.choose({1, 2})).weights, model.weights) << seed;
  }
  EXPECT_GE(better, kGraphs * 85 / 100);
}

TEST(Pruner, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Model model = with_random_weights(
      graph_of("{type: ResNet, depth: 18, stages: 2, base_channel: 8}", images({3, 6, 6})));
  const auto pruned = [&](int threads) {
    Pruner pruner(model, noise_for(model.graph, 4, threads));
    return pruner.prune(pruner.choose({0.5, 4})).weights;
  };
  EXPECT_TRUE(pruned(1) == pruned(2));
}

TEST(Pruner, CopesWithDeadLayersAndRefusesBrokenOnes) {
  Model model = with_random_weights(graph_of("{type: Mlp, hidden: [8, 8]}", images({4})));
  std::ranges::fill(model.weights.at("hidden.0.bias").as<float>(), -100.0F);
  Pruner pruner(model, noise_for(model.graph));
  EXPECT_LT(difference(model, pruner.prune(pruner.choose({0.3, 16}))), 1e-3);
  model.weights.at("hidden.0.bias").as<float>()[0] = HUGE_VALF;
  EXPECT_THAT([&] { Pruner(model, noise_for(model.graph)); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("not finite")));
}

}  // namespace
}  // namespace vega::pruning
