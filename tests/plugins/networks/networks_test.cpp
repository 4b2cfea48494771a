#include "tests/core/graph/models.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::StartsWith;

using Shapes = std::map<std::string, Shape>;

Graph unchecked(const std::string& description, const Shape& input = {4, 8, 8}) {
  return graph_of(description, images(input, 0));
}

std::vector<Shape> outputs_of(const std::string& description, const Shape& input = {4, 8, 8}) {
  const Graph graph = unchecked(description, input);
  std::vector<Shape> shapes;
  for (const NodeId id : graph.outputs()) shapes.push_back(graph.node(id).shape);
  return shapes;
}

TEST(Networks, HaveVegasParameterCounts) {
  const std::vector<std::pair<std::string, std::int64_t>> counts = {
      {"{type: ResNet, depth: 18}", 11'173'962},
      {"{type: ResNet, depth: 34}", 21'282'122},
      {"{type: ResNet, depth: 50}", 23'520'842},
      {"{type: ResNet, depth: 18, base_channel: 32}", 2'797'610},
      {"{type: ResNet, depth: 18, small_input: false, num_class: 1000}", 11'689'512},
      {"{modules: [backbone, head], backbone: {type: ResNetGeneral, base_depth: 20, stage: 3, base_channel: "
       "16},"
       " head: {type: LinearClassificationHead, base_channel: 64, num_classes: 10}}",
       272'474},
      {"{type: SimpleCnn, num_class: 10, blocks: 2, channels: 32, fp16: false}", 300'650},
      {"{type: MobileNetV2}", 2'236'682},
      {"{type: MobileNetV2Tiny}", 1'811'712},
      {"{type: MobileNetV3Small}", 977'538},
      {"{type: MobileNetV3Large}", 3'030'530}};
  for (const auto& [description, count] : counts) {
    const bool own_output = description.find("1000") != std::string::npos || description.ends_with("Tiny}");
    EXPECT_EQ(graph_of(description, images({3, 32, 32}, own_output ? 0 : 10)).parameter_count(), count)
        << description;
  }
}

TEST(Networks, CostWhatTorchvisionsDo) {
  const Signature imagenet = images({3, 224, 224}, 1000);
  EXPECT_EQ(graph_of("{type: ResNet, small_input: false}", imagenet).multiply_accumulates(), 1'814'073'344);
  EXPECT_EQ(graph_of("{type: ResNet, depth: 50, small_input: false}", imagenet).multiply_accumulates(),
            4'089'184'256);
  EXPECT_EQ(graph_of("{type: MobileNetV2, first_stride: 2}", imagenet).multiply_accumulates(), 300'774'272);
}

TEST(Networks, HaveVegasParameterNames) {
  const auto expect = [](const std::string& description, const Shapes& some) {
    EXPECT_THAT(weight_shapes(graph_of(description)), IsSupersetOf(some)) << description;
  };
  expect("{type: ResNet}", {{"backbone.init_block.bn.running_var", {64}},
                            {"backbone.layers.BasicBlock0.block.0.conv.weight", {64, 64, 3, 3}},
                            {"backbone.layers.BasicBlock2.block.1.conv1.weight", {128, 64, 1, 1}},
                            {"backbone.layers.BasicBlock7.block.0.batch2.bias", {512}},
                            {"head.weight", {10, 512}}});
  expect("{type: ResNet, depth: 50, small_input: false}",
         {{"backbone.init_block.batch.weight", {64}},
          {"backbone.layers.BottleneckBlock0.block.1.batch.bias", {256}},
          {"backbone.layers.BottleneckBlock15.block.0.conv3.weight", {2048, 512, 1, 1}}});
  expect("{type: SimpleCnn}",
         {{"blocks.1.1.bias", {32}}, {"global_conv.weight", {64, 64, 8, 8}}, {"fc.bias", {10}}});
  expect("{type: MobileNetV3Small}", {{"features.0.conv2d.weight", {16, 3, 3, 3}},
                                      {"features.1.ir_block.5.fc.2.weight", {16, 8}},
                                      {"features.11.ir_block.8.running_mean", {96}},
                                      {"classifier.4.weight", {10, 1024}}});
}

TEST(Networks, TakeShapeAndClassesFromTheData) {
  for (const char* type : {"Mlp", "SimpleCnn", "ResNet", "MobileNetV2", "MobileNetV3Large"}) {
    for (const Shape& input : {Shape{1, 28, 28}, Shape{5, 3, 17}, Shape{2, 1, 1}}) {
      const Graph graph = graph_of(type, images(input, 7));
      EXPECT_EQ(graph.node(graph.outputs().front()).shape, Shape{7}) << type;
    }
  }
}

TEST(Mlp, HasTheGivenLayers) {
  const Graph graph = graph_of("{type: Mlp, hidden: [5, 4], dropout: 0.25}", images({1, 3, 2}, 2));
  EXPECT_EQ(graph.multiply_accumulates(), (6 * 5) + (5 * 4) + (4 * 2));
  EXPECT_EQ(std::get<op::Dropout>(graph.node(*graph.find("hidden.1.dropout")).op).probability, 0.25);
  EXPECT_EQ(graph_of("{type: Mlp, hidden: []}", images({3})).parameter_count(), 40);
}

TEST(ResNet, FollowsListsOfBlocks) {
  const std::string base = "{type: ResNetGeneral, base_depth: 18, base_channel: 4, ";
  EXPECT_THAT(outputs_of(base + "doublechannel: [1, 1, 0], downsample: [0, 0, 1]}"),
              ElementsAre(Shape{16, 4, 4}));
  EXPECT_THAT(weight_shapes(unchecked(base + "stage: 2, chn: [1, 2, 3, 5], chn_node: [6, 7]}")),
              IsSupersetOf(Shapes{{"layers.PruneBasicBlock0.block.1.conv1.weight", {6, 4, 1, 1}},
                                  {"layers.PruneBasicBlock3.block.0.conv2.weight", {7, 5, 3, 3}}}));
  EXPECT_THAT(error_of(base + "doublechannel: [1, 0]}"), HasSubstr("have 2 and 8"));
  EXPECT_THAT(error_of(base + "chn: [1]}"), HasSubstr("each of the 8 blocks"));
  EXPECT_THAT(error_of("type: ResNet\ndepth: 19"),
              AllOf(StartsWith("test.yaml:2:1: depth"), HasSubstr("got 19")));
}

TEST(ResNet, HasGroupedBottlenecks) {
  const Shapes shapes =
      weight_shapes(unchecked("{type: BottleneckBlock, outchannel: 64, groups: 32, base_width: 4}"));
  EXPECT_EQ(shapes.at("block.0.conv2.weight"), (Shape{128, 4, 3, 3}));
  EXPECT_EQ(shapes.at("block.0.conv3.weight"), (Shape{256, 128, 1, 1}));
}

TEST(MobileNetV2, TakesItsStagesInEitherPlace) {
  const Graph direct =
      graph_of("{type: MobileNetV2, num_class: 10, layer_1: {channels: 40, repetitions: 1}}");
  EXPECT_EQ(describe(direct),
            describe(graph_of("{type: MobileNetV2, desc: {layer_1: {channels: 40, repetitions: 1}}}")));
  EXPECT_EQ(weight_shapes(direct).at("features.3.conv.0.0.weight"), (Shape{240, 40, 1, 1}));
  EXPECT_THAT(error_of("{type: MobileNetV2, kernels: [3, 5]}"), HasSubstr("each of the 7 stages"));
}

TEST(MobileNetV2Tiny, GivesFourMaps) {
  EXPECT_THAT(outputs_of("MobileNetV2Tiny", {3, 66, 66}),
              ElementsAre(Shape{24, 16, 16}, Shape{32, 8, 8}, Shape{96, 4, 4}, Shape{320, 2, 2}));
}

TEST(MobileNetV3, TakesRowsOfItsOwn) {
  const Graph graph = graph_of("{type: MobileNetV3Large, is_prune_mode: true, cfgs: [[5, 13, 7, 1, 0, 2]]}");
  EXPECT_EQ(shape_of(graph, "features.1.ir_block.3"), (Shape{13, 16, 16}));
  EXPECT_EQ(weight_shapes(graph).at("classifier.1.weight"), (Shape{1280, 7}));
  EXPECT_THAT(error_of("{type: MobileNetV3Large, cfgs: [[5, 13]]}"), HasSubstr("expected [kernel"));
}

TEST(Layers, HaveVegasDefaults) {
  const std::vector<std::pair<std::string, Shape>> outputs = {
      {"{type: Conv2d, out_channels: 2}", {2, 6, 6}},
      {"{type: Conv2d, out_channels: 2, kernel_size: 5, padding: same, stride: 2}", {2, 4, 4}},
      {"{type: ConvBnRelu, C_in: 4, C_out: 2, kernel_size: 3, stride: 2, padding: 1}", {2, 4, 4}},
      {"{type: MaxPool2d, kernel_size: 2}", {4, 7, 7}},
      {"{type: AvgPool2d, kernel_size: [2, 4], stride: 2}", {4, 4, 3}},
      {"{type: AdaptiveAvgPool2d}", {4, 1, 1}},
      {"{type: Zero, stride: 2}", {4, 4, 4}},
      {"{type: Flatten}", {256}},
      {"{type: View, size: [-1, 16, -1, 2]}", {16, 8, 2}}};
  for (const auto& [description, shape] : outputs) EXPECT_THAT(outputs_of(description), ElementsAre(shape));
  EXPECT_EQ(weight_shapes(unchecked("{type: SeparableConv2d, out_channels: 6}")),
            (Shapes{{"conv1.weight", {4, 1, 3, 3}}, {"conv2.weight", {6, 4, 1, 1}}}));

  const std::vector<double> shares =
      run(with_random_weights(unchecked("{type: Linear, out_features: 2, activation: softmax}", {3})));
  EXPECT_NEAR(shares.at(0) + shares.at(1), 1, 1e-12);
}

TEST(Connections, JoinTheirChildren) {
  const std::string children =
      "a: {type: Conv2d, out_channels: 2}, b: {type: Conv2d, out_channels: 3}, c: {type: Conv2d, "
      "out_channels: 5}}";
  EXPECT_THAT(outputs_of("{type: Sequential, " + children), ElementsAre(Shape{5, 2, 2}));
  EXPECT_THAT(outputs_of("{type: Concat, " + children), ElementsAre(Shape{10, 6, 6}));
  EXPECT_THAT(outputs_of("{type: MultiOutput, " + children), ElementsAre(Shape{3, 4, 4}, Shape{5, 4, 4}));
  EXPECT_THAT(outputs_of("{type: OutlistSequential, out_list: [0, 2], " + children),
              ElementsAre(Shape{2, 6, 6}, Shape{5, 2, 2}));
  EXPECT_THAT(outputs_of("{modules: [x, y], y: {type: AdaptiveAvgPool2d}, x: {type: OutlistSequential, " +
                         children + "}"),
              ElementsAre(Shape{2, 1, 1}));
  EXPECT_THAT(error_of("{type: Add, " + children), HasSubstr("cannot add 2x30x30 and 3x30x30"));
  EXPECT_THAT(error_of("{type: OutlistSequential, out_list: [3], " + children), HasSubstr("from 0 to 2"));
  EXPECT_THAT(error_of("{type: Add}"), HasSubstr("at least one child"));
}

TEST(Repeat, GivesEachCopyItsItems) {
  const Graph graph = unchecked(
      "{type: Repeat, num_reps: 3, ref: {type: Conv2d, padding: 1}, items: {out_channels: [2, 3], "
      "kernel_size: 1}}");
  EXPECT_EQ(weight_shapes(graph), (Shapes{{"Conv2d0.weight", {2, 4, 1, 1}},
                                          {"Conv2d1.weight", {3, 2, 1, 1}},
                                          {"Conv2d2.weight", {3, 3, 1, 1}}}));
}

}  // namespace
}  // namespace vega::test
