#include <algorithm>

#include "tests/core/graph/models.hpp"
#include "vega/network.hpp"
#include "vega/operation.hpp"
#include "vega/pruning.hpp"
#include "vega/yaml.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::StartsWith;

class Scale final : public Operation {
 public:
  struct Params {
    double start = 1;
    void describe(Schema& s) { s.field("start", start, "The first factor."); }
  };
  explicit Scale(Params params) : params_(params) {}

  [[nodiscard]] Shape output_shape(const std::vector<Shape>& inputs) const override { return inputs.at(0); }
  [[nodiscard]] std::vector<WeightSpec> weights(const std::vector<Shape>& inputs) const override {
    return {{"factor", {1, inputs[0][0]}}};
  }
  void initialize(std::size_t /*index*/, Tensor& weight, Rng& /*rng*/) const override {
    std::ranges::fill(weight.as<float>(), params_.start);
  }
  [[nodiscard]] std::int64_t multiply_accumulates(const std::vector<Shape>& inputs) const override {
    return element_count(inputs[0]);
  }

 private:
  Params params_;
};

class Probe final : public SimpleNetwork {
 public:
  [[nodiscard]] NodeId build_one(const Scope& scope, NodeId x) const override {
    x = only_input((scope / "inner").child("scale", "Scale", {scope.flatten("view", x)}));
    return scope.add("head", op::Linear{scope.output_width()}, x);
  }
};

class Endless final : public Network {
 public:
  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const override {
    return scope.child("again", "Endless", inputs);
  }
};

Graph with_plugins(const Value& description) {
  static const ClassFactory extended = [] {
    Registry registry;
    registry.add<Operation, Scale>("Scale", "");
    registry.add<Network, Probe>("Probe", "");
    registry.add<Network, Endless>("Endless", "");
    ClassFactory classes = ClassFactory::standard();
    classes.add(std::move(registry), "test");
    return classes;
  }();
  return build_graph(extended, description, images({6}, 2));
}

const char* const kScaled = R"(
modules: [a, scale, b, head]
a: {type: Linear, out_features: 16}
scale: {type: Scale, start: 3}
b: {type: Linear, out_features: 16}
head: {type: Linear})";

TEST(Description, NamesWeightsByTheirPlaceAmongModules) {
  const Graph graph = graph_of(R"(
modules: [body, image, absent]
body:
  modules: [only]
  only: {type: Add, first: {type: Conv2d, out_channels: 3, padding: same}, second: {type: BatchNorm2d, affine: false}}
image: {type: LinearClassificationHead}
_arch_params: {Prune: {}})");
  EXPECT_THAT(weight_shapes(graph),
              ElementsAre(Key("body.0.weight"), Key("body.1.running_mean"), Key("body.1.running_var"),
                          Key("image.linear.bias"), Key("image.linear.weight")));
}

TEST(Description, ReadsVegasExpandedForm) {
  const Graph graph = graph_of(R"(
name: ''
modules: [block, view, fc]
block:
  type: Concat
  name: block
  modules: ['0', '1']
  '0': {type: Conv2d, name: block.0, in_channels: 3, out_channels: 2, kernel_size: [3, 1], stride: [1, 1],
        padding: [1, 0], bias: false, groups: 1, dilation: 1, padding_mode: same, separable: false}
  '1': {type: Relu, name: block.1, inplace: true}
view: {type: View, name: view, size: null}
fc: {type: Linear, name: fc, in_features: 80, out_features: 10, use_bias: false, activation: null})",
                               images({3, 4, 4}));
  EXPECT_EQ(weight_shapes(graph),
            (std::map<std::string, Shape>{{"block.0.weight", {2, 3, 3, 1}}, {"fc.weight", {10, 80}}}));
}

TEST(Description, PointsAtWhatDisagreesWithTheData) {
  EXPECT_EQ(error_of("type: ResNet\ndepth: 18\nnum_class: 100"),
            "test.yaml:3:1: num_class: the model gives 100 values, but the data has 10 classes");
  EXPECT_THAT(error_of("type: ResNet\nnum_classes: 100"), StartsWith("test.yaml:2:1: num_classes: "));
  EXPECT_THAT(error_of("type: Conv2d\nout_channels: 4\nin_channels: 1"),
              AllOf(StartsWith("test.yaml:3:1: in_channels: "), HasSubstr("the input is 3x32x32")));
  EXPECT_THAT(error_of("type: ResNetGeneral"),
              HasSubstr("gives 2048x4x4 values, but the data has 10 classes"));
  EXPECT_THAT(error_of("type: MobileNetV2Tiny"), HasSubstr("gives 4 separate outputs"));
  EXPECT_THAT(error_of("type: SimpleCnn", images({20})),
              AllOf(StartsWith("test.yaml:1"), HasSubstr("takes an image")));
}

TEST(Description, LetsAnInnerClassifierHaveAnyWidth) {
  const Graph graph = graph_of("{modules: [a, b], a: {type: Mlp, num_class: 7}, b: {type: Linear}}");
  EXPECT_EQ(weight_shapes(graph).at("b.weight"), (Shape{10, 7}));
}

TEST(Description, CatchesSlipsOfThePen) {
  EXPECT_THAT(error_of("type: Resnet"),
              AllOf(StartsWith("test.yaml:1:1: type"), HasSubstr("did you mean 'ResNet'")));
  EXPECT_THAT(error_of("{type: Mlp, hiden: [3]}"), HasSubstr("did you mean 'hidden'"));
  EXPECT_THAT(error_of("{type: Ad, modules: [a], a: {type: Mlp}}"), HasSubstr("did you mean 'Add'"));
  EXPECT_THAT(error_of("{modules: [body, head], bdy: {type: Mlp}, head: {type: Mlp}}"),
              HasSubstr("did you mean 'body'"));
  EXPECT_THAT(error_of("{modules: [body], body: {type: Mlp}, bdy: {dropout: 0.1}}"),
              HasSubstr("did you mean 'body'"));
  EXPECT_THAT(error_of("{modules: [a, a], a: {type: Mlp}}"), HasSubstr("listed twice"));
  EXPECT_THAT(error_of("{modules: [a]}"), HasSubstr("none of the listed"));
  EXPECT_THAT(error_of("{hidden: [3]}"), HasSubstr("needs 'type' or 'modules'"));
  EXPECT_THAT(error_of("{type: Mlp, loss: L1Loss}"), HasSubstr("set trainer.loss"));
}

TEST(Description, BoundsNestingAndRepeats) {
  EXPECT_THAT(input_error([] { with_plugins(yaml("type: Endless")); }),
              AllOf(StartsWith("test.yaml:1"), HasSubstr("nests more than 32 deep")));
  EXPECT_THAT(
      error_of("{type: Repeat, num_reps: 1000, ref: {type: Repeat, num_reps: 1000, ref: {type: Identity}}}"),
      HasSubstr("more than 50000 parts"));
  const Value wide = Value().set("modules", Value::List(2001, "a"));
  EXPECT_THAT(input_error([&] { with_plugins(wide); }), HasSubstr("at most 2000 children"));
}

TEST(Description, UsesAPluginsNetworksAndOperations) {
  EXPECT_THAT(weight_shapes(with_plugins("Probe")),
              ElementsAre(Key("head.bias"), Key("head.weight"), Key("inner.scale.factor")));
  const Graph graph = with_plugins(parse_json(to_json(describe(with_plugins(yaml(kScaled))))));
  EXPECT_EQ(graph.multiply_accumulates(), 96 + 16 + 256 + 32);
  EXPECT_EQ(initial_weights(graph, Rng(1)).at("scale.factor").as<float>()[15], 3);
  EXPECT_THAT(input_error([] { with_plugins("Scael"); }), HasSubstr("did you mean 'Scale'"));
}

TEST(Pruning, LeavesAloneAndNamesAnOperationWithoutARule) {
  const Model model = with_random_weights(with_plugins(yaml(kScaled)));
  const Model pruned = prune(model, {.keep_flops = 0.65});
  EXPECT_EQ(shape_of(pruned.graph, "a"), Shape{16});
  EXPECT_EQ(shape_of(pruned.graph, "b"), Shape{8});
  EXPECT_EQ(pruned.weights.at("scale.factor"), model.weights.at("scale.factor"));
  EXPECT_THAT(input_error([&] { prune(model, {.keep_flops = 0.1}); }), HasSubstr("'scale' (Scale)"));
}

TEST(SavedGraph, ComesBackTheSameThroughJsonAndYaml) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Model model = with_random_weights(random_graph(seed));
    const Signature signature = images(model.graph.node(0).shape, 3);
    const Graph once = build_graph(factory(), parse_json(to_json(describe(model.graph))), signature);
    const Graph twice = build_graph(factory(), yaml(to_yaml(describe(once))), {});
    EXPECT_EQ(describe(twice), describe(once)) << seed;
    EXPECT_EQ(difference(model, {twice, model.weights}), 0) << seed;
  }
}

TEST(SavedGraph, KeepsWhatOnlyTrainingUses) {
  const Graph graph = graph_of(R"({type: Sequential, a: {type: MobileNetV3Small, momentum: 0.03},
                                   b: {type: LeakyReLU, negative_slope: 0.3}})");
  const Graph again = build_graph(factory(), describe(graph), images());
  const auto op_of = [&](const std::string& name) { return again.node(*again.find(name)).op; };
  EXPECT_EQ(std::get<op::BatchNorm>(op_of("0.features.0.batch_norm2d")).momentum, 0.03);
  EXPECT_EQ(std::get<op::Conv>(op_of("0.features.0.conv2d")).init, op::Init::kaiming_fan_out);
  EXPECT_EQ(std::get<op::Dropout>(op_of("0.classifier.3")).probability, 0.2);
  EXPECT_EQ(std::get<op::Activation>(op_of("1")).negative_slope, 0.3);
}

TEST(SavedGraph, ServesAsAChildAndForOtherImageSizes) {
  const Value saved =
      describe(graph_of("{type: ResNetGeneral, base_depth: 18, stage: 1}", images({3, 8, 8}, 0)));
  const Value model =
      yaml("{modules: [body, head], head: {type: LinearClassificationHead}}").set("body", saved);
  EXPECT_EQ(shape_of(build_graph(factory(), model, images()), "body.init_block.conv"), (Shape{64, 32, 32}));
  EXPECT_THAT(input_error([&] { build_graph(factory(), model, images({1, 8, 8})); }),
              HasSubstr("takes 3x8x8, but its input is 1x8x8"));
}

TEST(SavedGraph, RefusesANewerOrDamagedOne) {
  const auto with_node = [](const std::string& node) {
    return error_of(
        "{type: Graph, version: 1, outputs: [y], nodes: [{name: x, op: Input, shape: [10]}, " + node + "]}",
        images({10}));
  };
  EXPECT_EQ(with_node("{name: y, op: Softmax, inputs: [x]}"), "no error");
  EXPECT_THAT(with_node("{name: y, op: Softmax, inputs: [y]}"), HasSubstr("no earlier node is named 'y'"));
  EXPECT_THAT(with_node("{name: y, op: Sofmax, inputs: [x]}"), HasSubstr("did you mean 'Softmax'"));
  EXPECT_THAT(with_node("{name: x, op: Softmax, inputs: [x]}"), HasSubstr("two nodes"));
  EXPECT_THAT(with_node("{name: y, op: Input, shape: [10]}"), HasSubstr("more inputs"));
  EXPECT_THAT(with_node("{name: y, op: Linear, inputs: [x]}"), HasSubstr("out_features"));
  EXPECT_THAT(error_of("{type: Graph, version: 2, novelty: 1}"), HasSubstr("newer vega"));
}

}  // namespace
}  // namespace vega::test
