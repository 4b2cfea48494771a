// The engine against the float64 reference.
#include "comparison.hpp"

namespace vega::test {
namespace {

using Kind = op::Activation::Kind;

op::Conv square(std::int64_t channels, std::int64_t kernel, std::int64_t stride = 1,
                std::int64_t groups = 1) {
  return {.out_channels = channels,
          .kernel = {kernel, kernel},
          .stride = {stride, stride},
          .padding = {kernel / 2, kernel / 2},
          .groups = groups};
}

template <class T>
T pick(Rng& rng, std::initializer_list<T> choices) {
  return choices.begin()[rng.below(std::ssize(choices))];
}

op::Activation any_activation(Rng& rng) {
  return {.kind = rng.chance(0.4) ? Kind::relu : static_cast<Kind>(rng.below(8)), .negative_slope = 0.2};
}

// Any size, stride, padding and dilation that fit, and not the same along both axes.
op::Conv any_convolution(Rng& rng, const Shape& input, std::int64_t channels) {
  op::Conv conv{.out_channels = channels, .bias = rng.chance(0.5)};
  for (const int axis : {0, 1}) {
    conv.kernel[axis] = rng.between(1, 5);
    conv.stride[axis] = rng.between(1, 3);
    conv.dilation[axis] = rng.between(1, 2);
    const std::int64_t span = (conv.kernel[axis] - 1) * conv.dilation[axis] + 1;
    conv.padding[axis] = std::max(rng.between(0, 3), (span - input[axis + 1] + 1) / 2);
  }
  return conv;
}

// Runs `op` after a layer with weights, whose gradient shows that of the input of `op`.
void check_after_a_layer(const Shape& input, const Primitive& op, const Comparison& comparison = {}) {
  Chain chain({2, input[1], input[2]});
  chain.add(square(input[0], 1));
  chain.add(op);
  expect_like_reference(chain.graph, comparison);
}

void for_seeds(std::uint64_t count, const std::function<void(Rng&, const Comparison&)>& check) {
  for (std::uint64_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Rng rng(seed);
    check(rng, {.batch = rng.between(1, 5), .spare_samples = rng.between(0, 2), .seed = seed});
  }
}

Shape any_image(Rng& rng) { return {rng.between(1, 40), rng.between(1, 13), rng.between(1, 13)}; }

TEST(NativeEngine, ConvolvesWithStrideOneAtAnyWidthAndSize) {
  for_seeds(30, [](Rng& rng, const Comparison& comparison) {
    const Shape input = {rng.between(8, 70), rng.between(2, 11), rng.between(2, 11)};
    op::Conv conv = square(rng.between(8, 70), pick(rng, {3, 3, 5, 7}));
    if (std::min(input[1], input[2]) >= 7) conv.padding = {rng.between(0, 3), rng.between(0, 3)};
    check_after_a_layer(input, conv, comparison);
  });
}

TEST(NativeEngine, ConvolvesWithAnyGeometry) {
  for_seeds(40, [](Rng& rng, const Comparison& comparison) {
    const Shape input = any_image(rng);
    check_after_a_layer(input, any_convolution(rng, input, rng.between(1, 70)), comparison);
  });
}

TEST(NativeEngine, ConvolvesTheCallersUnpaddedImages) {
  for_seeds(30, [](Rng& rng, const Comparison& comparison) {
    Chain chain({pick(rng, {1, 3, 4, 16}), rng.between(1, 20), rng.between(1, 20)});
    const std::int64_t channels = rng.between(1, 40);
    chain.add(rng.chance(0.5) ? any_convolution(rng, chain.shape(), channels)
                              : square(channels, pick(rng, {1, 3, 7}), rng.between(1, 2)));
    expect_like_reference(chain.graph, comparison);
  });
}

TEST(NativeEngine, ConvolvesOverTheWholeMap) {
  for (const std::int64_t channels : {5, 16, 256})
    check_after_a_layer({channels, 3, 2}, op::Conv{.out_channels = 9, .kernel = {3, 2}});
}

TEST(NativeEngine, ConvolvesDepthwise) {
  for_seeds(40, [](Rng& rng, const Comparison& comparison) {
    const Shape input = any_image(rng);
    op::Conv conv =
        rng.chance(0.5) ? any_convolution(rng, input, input[0]) : square(input[0], 3, rng.between(1, 2));
    conv.groups = input[0];
    check_after_a_layer(input, conv, comparison);
  });
}

TEST(NativeEngine, ConvolvesInGroups) {
  for_seeds(20, [](Rng& rng, const Comparison& comparison) {
    const std::int64_t groups = rng.between(2, 4);
    const Shape input = {groups * pick(rng, {1, 3, 4, 16}), rng.between(1, 9), rng.between(1, 9)};
    op::Conv conv = any_convolution(rng, input, groups * pick(rng, {2, 4, 16, 19}));
    conv.groups = groups;
    check_after_a_layer(input, conv, comparison);
  });
}

TEST(NativeEngine, StreamsLayersWithManyWeights) {
  check_after_a_layer({131, 4, 7}, square(140, 3), {.batch = 4});
  check_after_a_layer({200, 2, 2}, square(210, 3), {.batch = 5});
  check_after_a_layer({100, 5, 5}, square(130, 3, 2), {.batch = 5});
  check_after_a_layer({256, 1, 1}, square(300, 1), {.batch = 7, .spare_samples = 1});
  check_after_a_layer({200, 1, 1}, square(170, 3), {.batch = 7});
}

TEST(NativeEngine, TakesLargeBatchesInSlicesAndBlocks) {
  Chain chain({3, 37, 41});
  chain.add(square(17, 3));
  chain.add(op::BatchNorm());
  const NodeId skip = chain.add(op::Activation{.kind = Kind::tanh});
  chain.add(square(17, 3));
  chain.add(op::Add(), {chain.add(op::BatchNorm()), skip});
  chain.add(square(17, 3, 1, 17));
  chain.add(square(20, 3, 2));
  chain.add(op::GroupNorm{.groups = 2});
  expect_like_reference(chain.graph, {.batch = 7, .spare_samples = 1});
}

TEST(NativeEngine, Pools) {
  for_seeds(50, [](Rng& rng, const Comparison& comparison) {
    const Shape input = {rng.between(1, 20), rng.between(4, 9), rng.between(4, 9)};
    op::Pool pool{.kind = pick(rng, {op::Pool::Kind::max, op::Pool::Kind::average}),
                  .count_include_pad = rng.chance(0.5)};
    for (const int axis : {0, 1}) {
      pool.kernel[axis] = rng.between(1, 4);
      pool.stride[axis] = rng.between(1, 3);
      pool.padding[axis] = rng.between(0, pool.kernel[axis] / 2);
    }
    check_after_a_layer(input, pool, comparison);
    check_after_a_layer(input, op::AdaptiveAvgPool{{rng.between(1, 7), rng.between(1, 7)}}, comparison);
  });
}

TEST(NativeEngine, NormalizesDataFarFromZero) {
  Chain chain({5, 30, 30});
  chain.add(op::BatchNorm());
  expect_like_reference(chain.graph, {.batch = 40, .input_offset = 100});
}

TEST(NativeEngine, NormalizesASingleValue) {
  Chain chain({6});
  chain.add(op::BatchNorm());
  expect_like_reference(chain.graph, {.batch = 1, .spare_samples = 3});
}

TEST(NativeEngine, HasSeveralInputsAndOutputs) {
  Chain chain({5});
  const NodeId left = chain.add(op::Linear{.out_features = 7});
  const NodeId other = chain.add(op::Input{.shape = {3}}, {});
  chain.add(op::Linear{.out_features = 2});  // Nothing uses it.
  chain.add(op::Concat(), {left, other});
  chain.add(op::Linear{.out_features = 4});
  chain.graph.set_outputs({chain.last(), left, other, left});
  expect_like_reference(chain.graph);
}

// Adds a node or a motif. Earlier nodes of the same shape are fair inputs, so values fan out and meet again.
void grow(Chain& chain, Rng& rng) {
  constexpr double kEpsilon =
      0.01;  // A norm of an almost constant value magnifies rounding by 1 / sqrt(this).
  const Shape shape = chain.shape();
  const NodeId start = chain.last();
  const auto peer = [&] {
    for (;;) {
      const auto id = static_cast<NodeId>(rng.below(start + 1));
      if (chain.graph.node(id).shape == shape) return id;
    }
  };
  const std::int64_t width = rng.chance(0.7) ? shape[0] : rng.between(2, 24);
  const auto layer = [&](std::int64_t channels) -> Primitive {
    if (shape.size() == 1) return op::Linear{.out_features = channels, .bias = rng.chance(0.5)};
    op::Conv conv =
        square(channels, pick(rng, {1, 3}), 1, channels == shape[0] && rng.chance(0.3) ? channels : 1);
    conv.bias = rng.chance(0.3);
    return conv;
  };
  switch (rng.below(11)) {
    case 0:
      chain.add(layer(width));
      break;
    case 1:
      chain.add(op::BatchNorm{.eps = kEpsilon, .momentum = 0.3, .affine = rng.chance(0.8)});
      break;
    case 2:
      chain.add(any_activation(rng));
      break;
    case 3:
      chain.add(op::Add(), rng.chance(0.7) ? std::vector{start, peer()} : std::vector{peer(), start, peer()});
      break;
    case 4:
      chain.add(op::Mul(), {start, chain.add(op::Activation{.kind = Kind::sigmoid}, {peer()})});
      break;
    case 5:
      chain.add(op::Concat(), {peer(), start});
      break;
    case 6:
      chain.add(rng.chance(0.5) ? Primitive(op::Softmax()) : op::Dropout{0});
      break;
    case 7:
      if (shape.size() == 1) break;
      chain.add(op::AdaptiveAvgPool());
      chain.add(square(shape[0], 1));
      chain.add(op::Mul(), {start, chain.add(op::Activation{.kind = Kind::hsigmoid})});
      break;
    case 8:
      if (shape.size() == 1) break;
      chain.add(
          op::GroupNorm{.groups = shape[0] % 2 == 0 ? 2 : 1, .eps = kEpsilon, .affine = rng.chance(0.8)});
      chain.add(op::Add(), {start + 1, chain.add(op::Zero(), {start})});
      break;
    default:
      chain.add(layer(shape[0]));
      chain.add(op::BatchNorm{.eps = kEpsilon});
      if (rng.chance(0.5)) chain.add(op::Add(), {chain.last(), peer()});
      chain.add(any_activation(rng));
  }
}

TEST(NativeEngine, ScalesAndShiftsEachRow) {
  for_seeds(12, [](Rng& rng, const Comparison& comparison) {
    const op::Affine affine{.rows = rng.between(1, 9)};
    Chain chain({rng.between(1, 40)});
    if (rng.chance(0.7)) chain.add(op::Linear{rng.between(1, 40)});
    chain.add(affine);
    chain.add(any_activation(rng));
    chain.add(affine);
    chain.add(square(rng.between(1, 20), 1));
    expect_like_reference(chain.graph, comparison);
  });
}

TEST(NativeEngine, RunsGeneratedGraphs) {
  for_seeds(60, [](Rng& rng, Comparison comparison) {
    Chain chain({rng.between(2, 20), rng.between(2, 6), rng.between(2, 6)});
    for (int i = 0; i < 6; ++i) grow(chain, rng);
    const Shape shape = chain.shape();
    if (rng.chance(0.3)) chain.add(op::Reshape{{shape[1], shape[2], shape[0]}});
    chain.add(op::Reshape{{element_count(shape)}});
    chain.add(op::Linear{.out_features = 2 * rng.between(1, 12)});
    for (int i = 0; i < 2; ++i) grow(chain, rng);
    if (chain.shape()[0] % 2 == 0) chain.add(op::Reshape{{chain.shape()[0] / 2, 1, 2}});
    comparison.batch += 4;  // A norm over very few values magnifies rounding.

    expect_like_reference(chain.graph, comparison);
  });
}

}  // namespace
}  // namespace vega::test
