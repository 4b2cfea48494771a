#include <set>

#include "tests/core/graph/models.hpp"
#include "vega/search_space.hpp"

namespace vega::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

ParameterSpace space_of(const std::string& section, const Graph* graph) {
  return factory().create<SearchSpace>(ClassSpec::flat(yaml(section)), {factory(), graph})->parameters();
}

Graph sampled(const Graph& graph, const Candidate& sample) {
  Value nested;
  for (const auto& [key, value] : sample.as_map()) nested.set_path(key, value);
  return apply_arch_params(graph, nested.at_path("network._arch_params"));
}

Graph separable() {
  return graph_of(
      "{modules: [a, b], a: {type: SeparableConv2d, out_channels: 128}, b: {type: "
      "LinearClassificationHead}}");
}

TEST(PruneSearchSpace, HasAMaskForEachConvolutionThatIsNotDepthwise) {
  const Graph graph = separable();
  EXPECT_THAT(space_of("PruneSearchSpace", &graph).keys(),
              ElementsAre("network._arch_params.Prune.a.conv2.out_channels"));
  Rng rng(1);
  for (const auto& [ratio, width] : {std::pair(0, 128), {1, 64}}) {
    const ParameterSpace space =
        space_of(fmt::format("{{type: PruneSearchSpace, prune_ratio: {}}}", ratio), &graph);
    EXPECT_EQ(shape_of(sampled(graph, space.sample(rng)), "a.conv2")[0], width);
  }
}

TEST(BackboneNasSearchSpace, HasAChoiceForEachConvolution) {
  const Graph graph = separable();
  const ParameterSpace space = space_of("BackboneNasSearchSpace", &graph);
  EXPECT_THAT(space.keys(), ElementsAre("network._arch_params.double_channels.a.conv1.out_channels",
                                        "network._arch_params.double_channels.a.conv2.out_channels"));
  std::set<std::int64_t> widths;
  for (const Candidate& sample : space.probes())
    widths.insert(shape_of(sampled(graph, sample), "a.conv2")[0]);
  EXPECT_THAT(widths, ElementsAre(64, 128, 256));
}

TEST(GeneratedSpaces, GiveOnlyValidModels) {
  Rng rng(2);
  for (const char* model : {"SimpleCnn", "ResNet", "MobileNetV3Small"}) {
    const Graph graph = graph_of(model);
    for (const char* section : {"{type: PruneSearchSpace, prune_ratio: 0.9}", "BackboneNasSearchSpace"}) {
      const ParameterSpace space = space_of(section, &graph);
      std::set<std::int64_t> sizes{graph.parameter_count()};
      for (int i = 0; i < 5; ++i) sizes.insert(sampled(graph, space.sample(rng)).parameter_count());
      EXPECT_GT(sizes.size(), 1) << model << section;
    }
  }
}

TEST(GeneratedSpaces, NeedAModelWithConvolutions) {
  const Graph graph = graph_of("Mlp");
  EXPECT_THAT(input_error([] { space_of("type: PruneSearchSpace", nullptr); }), HasSubstr("needs a model"));
  EXPECT_THAT(input_error([&] { space_of("type: BackboneNasSearchSpace", &graph); }),
              HasSubstr("no convolution"));
}

}  // namespace
}  // namespace vega::test
