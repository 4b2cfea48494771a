#include "vega/pruning.hpp"

#include <algorithm>
#include <cmath>

#include "tests/core/graph/models.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

const char* const kResNet20 = "{type: ResNet, depth: 20, stages: 3, base_channel: 16}";

/// The original, in which no layer that mixes channels reads a removed one.
Model masked(Model model, const ChannelMap& map, const UnitCounts& counts) {
  for (NodeId id = 0; id < std::ssize(map.units); ++id) {
    const Node& node = model.graph.node(id);
    if (node.weights.empty() || node.weights[0].shape.size() == 1) continue;
    const Shape& shape = node.weights[0].shape;
    const std::vector<int>& read = map.units[node.inputs[0]];
    const std::int64_t rows_per_group = shape[0] * shape[1] / std::ssize(read);
    const std::span<float> values = model.weights.at(node.weights[0].name).as<float>();
    const std::int64_t row_size = std::ssize(values) / shape[0];
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      const std::int64_t channel =
          (i / row_size / rows_per_group * shape[1]) + (i % row_size / (row_size / shape[1]));
      if (counts[read[channel]] == 0) values[i] = 0;
    }
  }
  return model;
}

UnitCounts random_half(const ChannelMap& map, Rng rng) {
  UnitCounts counts(map.unit_count, 1);
  for (ChannelGroup group : map.groups) {
    rng.shuffle(group.units);
    for (std::size_t i = 1; i < group.units.size(); ++i) counts[group.units[i]] = rng.chance(0.5) ? 1 : 0;
  }
  return counts;
}

double kept_share(const Graph& pruned, const Graph& original) {
  return static_cast<double>(pruned.multiply_accumulates()) /
         static_cast<double>(original.multiply_accumulates());
}

TEST(Pruning, MatchesTheMaskedOriginalOnGeneratedGraphs) {
  int changed = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Model model = with_random_weights(random_graph(seed), seed);
    const ChannelMap map = map_channels(model.graph);
    const UnitCounts counts = random_half(map, Rng(seed));
    const Model pruned = cut(model, map, counts);
    ASSERT_LT(difference(masked(model, map, counts), pruned), 1e-5) << seed;
    ASSERT_TRUE(map.obstacles.empty()) << seed;
    changed += difference(model, pruned) > 1e-3 ? 1 : 0;
  }
  EXPECT_GT(changed, 270);
}

TEST(Pruning, StaysWithinTheBudgetOnGeneratedGraphs) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Graph graph = random_graph(seed);
    const ChannelMap map = map_channels(graph);
    const std::vector<double> equal(map.unit_count);
    const auto share_with = [&](const std::vector<std::int64_t>& widths) {
      return kept_share(cut(graph, map, keep_most_important(map, widths, equal)), graph);
    };
    const double least = share_with(std::vector<std::int64_t>(map.groups.size(), 1));
    const double keep = std::min(1.0, Rng(seed).uniform(least, 1) + 1e-9);
    EXPECT_LE(kept_share(prune(graph, {keep, 4}), graph), keep) << seed;

    // Without rounding, no group could have kept one more unit.
    const std::vector<std::int64_t> widths = plan_widths(graph, map, {keep, 1});
    for (std::size_t group = 0; group < widths.size(); ++group) {
      std::vector<std::int64_t> wider = widths;
      if (++wider[group] <= std::ssize(map.groups[group].units)) {
        EXPECT_GT(share_with(wider), keep) << seed;
      }
    }
  }
}

class BuiltIn : public testing::TestWithParam<const char*> {};

TEST_P(BuiltIn, MatchesItsMaskedOriginalAndCanBePrunedAgain) {
  const Signature signature = images({3, 8, 8});
  const Model model = with_random_weights(graph_of(GetParam(), signature));
  const PruneOptions options{.keep_flops = 0.5, .round_to = 2};
  const Model pruned = prune(model, options);
  const ChannelMap map = map_channels(model.graph);
  const UnitCounts counts =
      keep_most_important(map, plan_widths(model.graph, map, options), magnitude_importance(model, map));
  EXPECT_LT(difference(masked(model, map, counts), pruned), 1e-5);
  EXPECT_EQ(describe(pruned.graph), describe(prune(model.graph, options)));
  EXPECT_NEAR(kept_share(pruned.graph, model.graph), 0.475, 0.025);

  const Graph loaded = build_graph(factory(), parse_json(to_json(describe(pruned.graph))), signature);
  const Model again = prune({loaded, select_weights(loaded, pruned.weights, "pruned")}, options);
  EXPECT_NEAR(kept_share(again.graph, loaded), 0.475, 0.025);
}

INSTANTIATE_TEST_SUITE_P(Pruning, BuiltIn,
                         testing::Values("{type: Mlp, dropout: 0.1}", "{type: SimpleCnn}",
                                         "{type: ResNet, depth: 20, stages: 3, base_channel: 8}",
                                         "{type: ResNet, depth: 50, stages: 2, base_channel: 4}",
                                         "{type: MobileNetV2, width_mult: 0.25, last_channel: 32}",
                                         "{type: MobileNetV3Small, width_mult: 0.25}"));

TEST(Pruning, RoundsWidthsAndComesCloseToTheBudget) {
  for (const char* description : {kResNet20, "{type: ResNet, depth: 50}", "{type: MobileNetV2}"}) {
    const Graph graph = graph_of(description);
    for (const double keep : {0.75, 0.5, 0.25}) {
      const Graph pruned = prune(graph, {keep, 8});
      EXPECT_NEAR(kept_share(pruned, graph), keep - 0.015, 0.015) << description;
      for (const Node& node : pruned.nodes()) {
        if (!std::holds_alternative<op::Conv>(node.op)) continue;
        EXPECT_EQ(node.shape[0] % 8, 0) << description << node.name;
      }
    }
  }
}

TEST(Pruning, GivesUpRoundingBeforeTheBudget) {
  const Graph graph = graph_of("{type: Mlp, hidden: [16]}", images({10}));
  EXPECT_EQ(shape_of(prune(graph, {0.5, 8}), "hidden.0"), Shape{8});
  EXPECT_EQ(shape_of(prune(graph, {0.2, 8}), "hidden.0"), Shape{3});
  EXPECT_EQ(shape_of(prune(graph, {0.9, 8}), "hidden.0"), Shape{14});
  EXPECT_EQ(describe(prune(graph, {1, 5})), describe(graph));
}

TEST(Pruning, DoesNotSpareNarrowLayersAtTheCostOfWideOnes) {
  const Graph graph = graph_of("{type: ResNet, depth: 18, stages: 3, base_channel: 8}");
  const Graph pruned = prune(graph, {0.5, 8});
  for (const Node& node : graph.nodes())
    EXPECT_GE(2 * shape_of(pruned, node.name)[0], node.shape[0]) << node.name;
}

TEST(Pruning, SaysWhatCanBeReached) {
  const Graph graph = graph_of("{type: Mlp, hidden: [16]}", images({10}));
  EXPECT_EQ(input_error([&] { prune(graph, {.keep_flops = 0.01}); }),
            "keep_flops of 0.01 is out of reach: the least that this model can keep is 0.062501");
  EXPECT_EQ(shape_of(prune(graph, {.keep_flops = 0.062501}), "hidden.0"), Shape{1});
  for (const double keep : {0.0, 50.0, std::nan("")}) {
    EXPECT_THAT(input_error([&] { prune(graph, {.keep_flops = keep}); }), HasSubstr("must be above 0"));
  }
}

TEST(Pruning, RemovesTheChannelsWithTheSmallestWeightsOnBothSides) {
  Model model = with_random_weights(graph_of("{type: Mlp, hidden: [4]}", images({1}, 1)));
  std::ranges::copy(std::vector<float>{1, 3, 0, -2}, model.weights.at("hidden.0.weight").as<float>().begin());
  std::ranges::copy(std::vector<float>{1, 0, -4, 2}, model.weights.at("head.weight").as<float>().begin());
  const Model pruned = prune(model, {0.5, 1});
  EXPECT_THAT(pruned.weights.at("hidden.0.weight").as<float>(), testing::ElementsAre(3, 0));
  EXPECT_THAT(pruned.weights.at("head.weight").as<float>(), testing::ElementsAre(0, -4));
}

TEST(ChannelMap, HasAGroupForEachResidualStreamAndEachBlock) {
  const Graph graph = graph_of(kResNet20);
  std::vector<std::size_t> sizes;
  for (const ChannelGroup& group : map_channels(graph).groups) sizes.push_back(group.units.size());
  EXPECT_THAT(sizes, testing::ElementsAre(16, 16, 16, 16, 32, 32, 32, 32, 64, 64, 64, 64));
}

TEST(ChannelMap, KeepsWhatEntersSoftmaxOrIsFoldedIntoAnImage) {
  const Graph graph = graph_of(R"({type: Sequential, a: {type: Linear, out_features: 8}, b: {type: Softmax},
      c: {type: Linear, out_features: 8}, d: {type: View, size: [-1, 2, 2, 2]}, e: {type: Mlp, hidden: []}})",
                               images({4}));
  const ChannelMap map = map_channels(graph);
  EXPECT_THAT(map.obstacles, testing::ElementsAre(*graph.find("1"), *graph.find("3")));
  EXPECT_TRUE(map.groups.empty());
}

}  // namespace
}  // namespace vega::test
