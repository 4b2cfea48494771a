#include <cmath>
#include <limits>

#include "tests/core/graph/models.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Graph one_layer(const Primitive& op, const std::vector<Shape>& shapes) {
  Graph graph;
  std::vector<NodeId> inputs;
  inputs.reserve(shapes.size());
  for (const Shape& shape : shapes)
    inputs.push_back(graph.add(std::to_string(inputs.size()), op::Input{.shape = shape}));
  graph.set_outputs({graph.add("layer", op, inputs)});
  return graph;
}

std::string refusal(const Primitive& op, const std::vector<Shape>& shapes) {
  return input_error([&] { one_layer(op, shapes); });
}

double root_mean_square(const Tensor& tensor) {
  double sum = 0;
  for (const float value : tensor.as<float>()) sum += value * value;
  return std::sqrt(sum / static_cast<double>(element_count(tensor.shape)));
}

TEST(Graph, InfersAConvolutionsShapeWeightsAndCost) {
  const Graph graph = one_layer(op::Conv{6, {3, 5}, {2, 1}, {1, 0}, {1, 2}, 2, true}, {{4, 9, 11}});
  EXPECT_EQ(shape_of(graph, "layer"), (Shape{6, 5, 3}));
  EXPECT_THAT(graph.node(1).weights,
              ElementsAre(WeightSpec{"layer.weight", {6, 2, 3, 5}}, WeightSpec{"layer.bias", {6}}));
  EXPECT_EQ(graph.parameter_count(), 186);
  EXPECT_EQ(graph.multiply_accumulates(), 90 * 30);
}

TEST(Graph, InfersTheOtherShapes) {
  const auto output = [](const Primitive& op, const std::vector<Shape>& in) {
    return shape_of(one_layer(op, in), "layer");
  };
  EXPECT_EQ(output(op::Pool{}, {{2, 7, 5}}), (Shape{2, 3, 2}));
  EXPECT_EQ(output(op::Zero{2}, {{2, 7, 4}}), (Shape{2, 4, 2}));
  EXPECT_EQ(output(op::AdaptiveAvgPool{{2, 3}}, {{2, 7, 4}}), (Shape{2, 2, 3}));
  EXPECT_EQ(output(op::Concat{}, {{2, 7, 4}, {3, 7, 4}}), (Shape{5, 7, 4}));
  EXPECT_EQ(output(op::Mul{}, {{2, 7, 4}, {2, 1, 1}}), (Shape{2, 7, 4}));
}

TEST(Graph, DoesNotCountRunningStatisticsAsParameters) {
  EXPECT_EQ(one_layer(op::BatchNorm{}, {{5}}).parameter_count(), 10);
  EXPECT_THAT(
      one_layer(op::BatchNorm{.affine = false}, {{5}}).node(1).weights,
      ElementsAre(WeightSpec{"layer.running_mean", {5}, false}, WeightSpec{"layer.running_var", {5}, false}));
}

TEST(Graph, SaysWhyInputsDoNotSuitALayer) {
  EXPECT_EQ(refusal(op::Conv{4}, {{3, 2, 8}}),
            "the layer 'layer' has a 3x3 kernel that does not fit its input of 3x2x8");
  EXPECT_THAT(refusal(op::Conv{4}, {{30}}), HasSubstr("takes an image"));
  EXPECT_THAT(refusal(op::Conv{.out_channels = 4, .groups = 2}, {{3, 8, 8}}), HasSubstr("into 2 groups"));
  EXPECT_THAT(refusal(op::Conv{.out_channels = 4, .stride = {0, 1}}, {{3, 8, 8}}), HasSubstr("a stride"));
  EXPECT_THAT(refusal(op::Linear{4}, {{3, 8, 8}}), HasSubstr("flatten them first"));
  EXPECT_THAT(refusal(op::Linear{4}, {{3}, {3}}), HasSubstr("takes one input, got 2"));
  EXPECT_THAT(refusal(op::Add{}, {{3}, {4}}), HasSubstr("cannot add 3 and 4"));
  EXPECT_THAT(refusal(op::Mul{}, {{3, 2, 2}, {3}}), HasSubstr("cannot multiply"));
  EXPECT_THAT(refusal(op::Concat{}, {{3, 2, 2}, {3}}), HasSubstr("cannot concatenate"));
  EXPECT_THAT(refusal(op::Reshape{{5}}, {{3, 2, 2}}), HasSubstr("cannot reshape 3x2x2 into 5"));
  EXPECT_THAT(refusal(op::Pool{.padding = {2, 2}}, {{3, 8, 8}}), HasSubstr("at most half"));
  EXPECT_THAT(refusal(op::GroupNorm{2}, {{3}}), HasSubstr("cannot split 3 channels"));
  EXPECT_THAT(refusal(op::Dropout{1}, {{3}}), HasSubstr("below 1"));
}

TEST(Graph, RefusesHugeSizesWithoutOverflow) {
  constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();
  constexpr std::int64_t kLimit = Graph::kMaxValues;
  for (const op::Conv& conv :
       {op::Conv{kHuge}, op::Conv{kLimit}, op::Conv{.out_channels = 1, .padding = {kHuge, 0}},
        op::Conv{1, {kLimit, kLimit}, {1, 1}, {kLimit, kLimit}}}) {
    EXPECT_THAT(refusal(conv, {{3, 8, 8}}), HasSubstr(std::to_string(kLimit)));
  }
  EXPECT_THAT(refusal(op::Reshape{{kHuge, kHuge, 3}}, {{3}}), HasSubstr("too large"));

  Graph graph = one_layer(op::Linear{30'000}, {{30'000}});
  EXPECT_THAT(input_error([&] { graph.add("second", op::Linear{30'000}, {1}); }),
              HasSubstr("model is too large"));
  EXPECT_EQ(graph.nodes().size(), 2);
}

TEST(Graph, LimitsItsNodesAndKeepsNamesUnique) {
  Graph graph = one_layer(op::Activation{}, {{1}});
  EXPECT_EQ(input_error([&] { graph.add("layer", op::Activation{}, {0}); }), "two layers are named 'layer'");
  EXPECT_THAT(input_error([&] { graph.add("next", op::Activation{}, {2}); }),
              HasSubstr("does not come before"));
  while (std::ssize(graph.nodes()) < Graph::kMaxNodes) {
    graph.add(std::to_string(graph.nodes().size()), op::Activation{}, {0});
  }
  EXPECT_THAT(input_error([&] { graph.add("last", op::Activation{}, {0}); }),
              HasSubstr("more than 20000 layers"));
}

TEST(InitialWeights, FollowPyTorchsDistributions) {
  const auto drawn = [](op::Init init) {
    return initial_weights(one_layer(op::Conv{.out_channels = 200, .bias = true, .init = init}, {{16, 3, 3}}),
                           Rng(1));
  };
  const double uniform = 1 / std::sqrt(16 * 9 * 3.0);
  EXPECT_NEAR(root_mean_square(drawn(op::Init::standard).at("layer.weight")) / uniform, 1, 0.02);
  EXPECT_NEAR(root_mean_square(drawn(op::Init::standard).at("layer.bias")) / uniform, 1, 0.1);
  EXPECT_NEAR(root_mean_square(drawn(op::Init::kaiming_fan_out).at("layer.weight")), std::sqrt(2.0 / 1800),
              1e-3);
  EXPECT_NEAR(root_mean_square(drawn(op::Init::small_normal).at("layer.weight")), 0.01, 2e-4);
  EXPECT_EQ(root_mean_square(drawn(op::Init::small_normal).at("layer.bias")), 0);

  const Weights norm = initial_weights(one_layer(op::BatchNorm{}, {{1}}), Rng(1));
  for (const auto& [name, value] :
       {std::pair("weight", 1), {"bias", 0}, {"running_mean", 0}, {"running_var", 1}}) {
    EXPECT_EQ(norm.at(join_name("layer", name)).as<float>()[0], value) << name;
  }
}

TEST(InitialWeights, DependOnTheSeedButNotOnOtherLayers) {
  const auto head = [](const std::string& hidden, std::uint64_t seed) {
    return initial_weights(graph_of("{type: Mlp, hidden: " + hidden + "}", images({5})), Rng(seed))
        .at("head.weight");
  };
  EXPECT_EQ(head("[4]", 1), head("[9, 4]", 1));
  EXPECT_NE(head("[4]", 1), head("[4]", 2));
}

TEST(SelectWeights, DropsExtraTensorsAndListsEveryMismatch) {
  const Graph graph = graph_of("{type: Mlp, hidden: [4]}", images({5}));
  const Weights fitting = initial_weights(graph, Rng(1));
  Weights given = fitting;
  given["extra"] = Tensor(DType::i64, {});
  EXPECT_EQ(select_weights(graph, given, "a.pth"), fitting);

  given.erase("head.bias");
  given["head.weight"] = Tensor(DType::f32, {3, 4});
  EXPECT_THAT(input_error([&] { select_weights(graph, given, "a.pth"); }),
              AllOf(HasSubstr("a.pth"), HasSubstr("head.bias is missing"),
                    HasSubstr("head.weight is 3x4, but the model needs 10x4")));
  EXPECT_THAT(select_weights(graph, given, "a.pth", {"head."}),
              ElementsAre(testing::Key("hidden.0.bias"), testing::Key("hidden.0.weight")));
}

}  // namespace
}  // namespace vega::test
