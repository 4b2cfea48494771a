#include <algorithm>
#include <cmath>

#include "tests/core/graph/models.hpp"
#include "vega/pruning.hpp"

namespace vega::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Branches, AreTheBlocksWithAnIdentityShortcut) {
  for (const auto& [description, count] : {std::pair("{type: ResNet, depth: 20, stages: 3}", 7),
                                           {"{type: ResNet, depth: 50}", 12},
                                           {"MobileNetV2", 10},
                                           {"SimpleCnn", 0}}) {
    const Graph graph = graph_of(description);
    EXPECT_EQ(find_branches(graph, map_channels(graph)).size(), count) << description;
  }
}

TEST(Branches, RemovingOneEqualsSilencingIt) {
  for (const char* description : {"{type: ResNet, depth: 50, stages: 1, base_channel: 2}",
                                  "{type: MobileNetV3Small, width_mult: 0.25}"}) {
    Model model = with_random_weights(graph_of(description, images({3, 4, 4})));
    const ChannelMap map = map_channels(model.graph);
    const Selection selection{UnitCounts(map.unit_count, 1), find_branches(model.graph, map)};
    const Model shorter = cut(model, map, selection);
    EXPECT_GT(difference(model, shorter), 1e-3);
    for (const Branch& branch : selection.removed) {
      for (const WeightSpec& weight : model.graph.node(branch.nodes.back()).weights)
        std::ranges::fill(model.weights.at(weight.name).as<float>(), 0.0F);
    }
    EXPECT_LT(difference(model, shorter), 1e-6) << description;
    EXPECT_EQ(shorter.weights.size(), weight_shapes(shorter.graph).size());
  }
}

TEST(Keep, SetsWidthsAndRemovesBranches) {
  const Graph graph = graph_of("{type: ResNet, depth: 18, stages: 1, base_channel: 8}");
  const auto kept = [&](const std::string& layer, int width) {
    return apply_arch_params(graph, Value().set("Keep.backbone." + layer + ".out_channels", width));
  };
  EXPECT_EQ(shape_of(kept("init_block.conv", 3), "view"), Shape{3});
  EXPECT_FALSE(kept("layers.BasicBlock0.block.0.conv", 0).find("backbone.layers.BasicBlock0.block.0.conv2"));
  EXPECT_THAT(input_error([&] { kept("init_block.conv", 0); }), HasSubstr("needs a channel"));
  EXPECT_THAT(input_error([&] { kept("init_block.conv", 9); }), HasSubstr("the 8 channels"));
}

/// The harm of each group is its weight times the square of the share that goes.
Harms harms_of(const ChannelMap& map, const std::vector<double>& weights) {
  Harms harms;
  for (const ChannelGroup& group : map.groups) {
    const double weight = weights.at(harms.size());
    std::vector<double>& curve = harms.emplace_back(1, HUGE_VAL);
    for (int width = 1; width <= std::ssize(group.units); ++width)
      curve.push_back(weight * std::pow(1 - (width / static_cast<double>(group.units.size())), 2));
  }
  return harms;
}

TEST(ShareBudget, ComesNearTheBestOfAllWidths) {
  const Graph graph = graph_of("{type: Mlp, hidden: [12, 12, 12]}", images({6}, 3));
  const ChannelMap map = map_channels(graph);
  for (int seed = 0; seed < 30; ++seed) {
    Rng rng(seed);
    const Harms harms = harms_of(map, {rng.uniform(), rng.uniform(), rng.uniform()});
    const double keep = rng.uniform(0.2, 0.8);
    const auto harm = [&](const std::vector<std::int64_t>& w) {
      const bool fits = (6 * w[0]) + (w[0] * w[1]) + (w[1] * w[2]) + (w[2] * 3) <= keep * 396;
      return fits ? harms[0][w[0]] + harms[1][w[1]] + harms[2][w[2]] : HUGE_VAL;
    };
    double least = HUGE_VAL;
    for (int i = 0; i < 12 * 12 * 12; ++i)
      least = std::min(least, harm({1 + (i / 144), 1 + (i / 12 % 12), 1 + (i % 12)}));
    EXPECT_LE(harm(share_budget(graph, map, harms, {keep, 1})), 1.2 * least) << seed;
  }
}

TEST(ShareBudget, KeepsWidthsRoundUnlessThatDoesMuchHarm) {
  const Graph graph = graph_of("{type: Mlp, hidden: [64]}", images({10}));
  const ChannelMap map = map_channels(graph);
  EXPECT_THAT(share_budget(graph, map, harms_of(map, {1}), {0.6, 16}), ElementsAre(32));
  EXPECT_THAT(share_budget(graph, map, harms_of(map, {1}), {0.9, 16}), ElementsAre(56));
}

}  // namespace
}  // namespace vega::test
