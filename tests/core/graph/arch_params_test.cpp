#include "tests/core/graph/models.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

using Widths = std::vector<std::pair<std::int64_t, std::int64_t>>;

Graph small_resnet() {
  return graph_of("{type: ResNet, depth: 18, base_channel: 4, stages: 2}", images({3, 6, 6}));
}

/// The rows and columns of each convolution and linear layer.
Widths widths_of(const Graph& graph) {
  Widths widths;
  for (const Node& node : graph.nodes()) {
    if (node.weights.empty() || node.weights[0].shape.size() == 1) continue;
    widths.emplace_back(node.weights[0].shape[0], node.weights[0].shape[1]);
  }
  return widths;
}

/// Gives each convolution what `setting` makes of it, in nested maps.
Value for_each_conv(const Graph& graph, const std::string& kind,
                    const std::function<Value(const Node&)>& setting) {
  Value params;
  for (const Node& node : graph.nodes()) {
    if (std::holds_alternative<op::Conv>(node.op))
      params.set_path(kind + "." + node.name + ".out_channels", setting(node));
  }
  return params;
}

Value mask(std::int64_t length, std::int64_t ones, Rng& rng) {
  std::vector<int> bits(length);
  std::fill_n(bits.begin(), ones, 1);
  rng.shuffle(bits);
  return Value::list_of(bits);
}

TEST(PruneMasks, GiveTheWidthsThatVegaGives) {
  const Graph graph = small_resnet();
  const std::vector<int> sums{1, 2, 3, 1, 2, 6, 7, 1, 2, 3};
  auto sum = sums.begin();
  Rng rng(1);
  const Value params =
      for_each_conv(graph, "Prune", [&](const Node& node) { return mask(node.shape[0], *sum++, rng); });
  EXPECT_EQ(
      widths_of(apply_arch_params(graph, params)),
      (Widths{{1, 3}, {2, 1}, {1, 2}, {1, 1}, {1, 1}, {6, 1}, {7, 6}, {7, 1}, {2, 7}, {7, 2}, {10, 7}}));
}

TEST(PruneMasks, MatchTheOriginalWithThoseChannelsSilenced) {
  Model model = with_random_weights(small_resnet());
  const Model pruned = apply_arch_params(model, yaml(R"(
Prune.backbone.init_block.conv.out_channels: [1, 0, 1, 1]
Prune: {backbone.layers: {BasicBlock2.block.0: {conv: {out_channels: [1, 1, 1, 1, 1, false, 1, 1]}}}})"));
  EXPECT_GT(difference(model, pruned), 1e-3);
  for (const auto& [norm, channel] : {std::pair("init_block.bn", 1),
                                      {"layers.BasicBlock0.block.0.batch2", 1},
                                      {"layers.BasicBlock1.block.0.batch2", 1},
                                      {"layers.BasicBlock2.block.0.batch", 5}}) {
    for (const char* part : {"weight", "bias"}) {
      model.weights.at(fmt::format("backbone.{}.{}", norm, part)).as<float>()[channel] = 0;
    }
  }
  EXPECT_LT(difference(model, pruned), 1e-5);
}

TEST(PruneMasks, WorkAgainOnASavedResultUnderTheSameNames) {
  const Graph once =
      apply_arch_params(small_resnet(), yaml("Prune.backbone.init_block.conv.out_channels: [1, 0, 1, 1]"));
  const Graph loaded = build_graph(factory(), describe(once), images({3, 6, 6}));
  const Graph twice = apply_arch_params(
      loaded, yaml("Prune.backbone.layers.BasicBlock1.block.0.conv2.out_channels: [0, 1, 1]"));
  EXPECT_EQ(shape_of(twice, "backbone.init_block.conv")[0], 2);
}

TEST(PruneMasks, KeepGroupsValidAndTheOutputWhole) {
  const Graph graph = graph_of(R"(
modules: [a, b, c, pool, head]
a: {type: Conv2d, out_channels: 8}
b: {type: Conv2d, out_channels: 8, groups: 2}
c: {type: GroupNorm, num_groups: 4}
pool: {type: Mlp, hidden: [], num_class: 3}
head: {type: Linear})");
  const Graph pruned = apply_arch_params(graph, yaml(R"(Prune:
  a.out_channels: [1, 1, 1, 0, 1, 0, 1, 1]
  b.out_channels: [0, 0, 1, 1, 0, 1, 1, 0]
  pool.head.out_features: [1, 0, 1]
  head.out_features: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0])"));
  EXPECT_EQ(widths_of(pruned), (Widths{{6, 3}, {4, 3}, {2, 4 * 28 * 28}, {10, 2}}));
  EXPECT_EQ(std::get<op::GroupNorm>(pruned.node(*pruned.find("c")).op).groups, 2);
}

TEST(ArchParams, AreCheckedWithTheirPlace) {
  const auto error = [](const std::string& text) {
    return input_error([&] { apply_arch_params(small_resnet(), yaml(text)); });
  };
  const std::string stem = "Prune:\n  backbone.init_block.conv.out_channels: ";
  EXPECT_THAT(error(stem + "[1, 1]"), AllOf(StartsWith("test.yaml:2:3"), HasSubstr("has 2 entries")));
  EXPECT_THAT(error(stem + "[0, 0, 0, 0]"), HasSubstr("keeps no channel"));
  EXPECT_THAT(error(stem + "[1, 2, 0, 0]"), HasSubstr("only 0 and 1"));
  EXPECT_THAT(error(stem + "3"), HasSubstr("expected a list"));
  EXPECT_THAT(error(stem + "[1, 1, 1, 1]\n  backbone.init_block.conv: {out_channels: [1]}"),
              HasSubstr("twice"));
  EXPECT_THAT(error("Prune.backbone.initblock.conv.out_channels: [1]"),
              HasSubstr("did you mean 'backbone.init_block."));
  EXPECT_THAT(error("Prun.a.out_channels: [1]"), HasSubstr("did you mean 'Prune'"));
  EXPECT_THAT(error("double_channels.backbone.init_block.conv.out_channels: 3"),
              HasSubstr("2 (double), got 3"));
  EXPECT_EQ(describe(apply_arch_params(small_resnet(), Value())), describe(small_resnet()));
}

TEST(DoubleChannels, ForcesTheBranchesOfASumToTheNarrowest) {
  const Graph graph = small_resnet();
  const std::vector<int> codes{2, 2, 1, 0, 2, 1, 2, 2, 0, 2};
  auto code = codes.begin();
  const Value params = for_each_conv(graph, "double_channels", [&](const Node& /*node*/) { return *code++; });
  EXPECT_EQ(
      widths_of(apply_arch_params(graph, params)),
      (Widths{{2, 3}, {8, 2}, {2, 8}, {4, 2}, {2, 4}, {4, 2}, {16, 4}, {16, 2}, {8, 16}, {16, 8}, {10, 16}}));
}

TEST(DoubleChannels, KeepsWhatTheModelComputes) {
  int widened = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Model model = with_random_weights(random_graph(seed), seed);
    const Model wide = apply_arch_params(
        model, for_each_conv(model.graph, "double_channels", [](const Node& /*node*/) { return 2; }));
    ASSERT_LT(difference(model, wide), 1e-5) << seed;
    widened += wide.graph.parameter_count() > model.graph.parameter_count() ? 1 : 0;
  }
  EXPECT_GT(widened, 150);
}

TEST(DoubleChannels, GivesAValidModelForAnyChoice) {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    Rng rng(seed);
    const Graph graph = random_graph(seed);
    const Value params =
        for_each_conv(graph, "double_channels", [&](const Node& /*node*/) { return rng.below(3); });
    const Model changed = apply_arch_params({graph, initial_weights(graph, rng)}, params);
    ASSERT_EQ(select_weights(changed.graph, changed.weights, "changed"), changed.weights) << seed;
  }
}

TEST(DoubleChannels, AddsGroupsToANormOfWhichOnlyAPartGrows) {
  const Graph graph = graph_of(R"({type: Sequential, b: {type: Concat, a: {type: Conv2d, out_channels: 2},
      b: {type: Conv2d, out_channels: 2}}, c: {type: GroupNorm, num_groups: 2}, d: {type: Mlp}})");
  const Graph wide = apply_arch_params(graph, yaml("double_channels.0.0.out_channels: 2"));
  EXPECT_EQ(std::get<op::GroupNorm>(wide.node(*wide.find("1")).op).groups, 3);
}

TEST(DoubleChannels, RefusesGroupsThatSplitAFlattenedChannel) {
  const Graph graph = graph_of(R"({type: Sequential, a: {type: Conv2d, out_channels: 1}, b: {type: Flatten},
      c: {type: GroupNorm, num_groups: 2}, d: {type: Linear}})");
  EXPECT_THAT(input_error([&] { apply_arch_params(graph, yaml("double_channels.0.out_channels: 2")); }),
              HasSubstr("that enters '2' cannot be widened"));
}

}  // namespace
}  // namespace vega::test
