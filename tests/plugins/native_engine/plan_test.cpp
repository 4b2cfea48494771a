// What a plan promises besides the right numbers.
#include <cmath>

#include "comparison.hpp"
#include "plugins/native_engine/arena.hpp"
#include "plugins/native_engine/native_plan.hpp"
#include "tests/plugins/kernels/each_target.hpp"

namespace vega::test {
namespace {

using Floats = std::vector<float>;

Floats copy_of(std::span<const float> values) { return {values.begin(), values.end()}; }

// The factory is empty, so these graphs must run without another engine.
std::unique_ptr<Plan> random_plan(const Graph& graph, const PlanOptions& options) {
  static const ClassFactory no_classes;
  auto plan = native::compile(graph, options, no_classes);
  Rng rng(3);
  for (float& value : plan->parameters()) value = static_cast<float>(rng.uniform(-0.2, 0.2));
  std::ranges::fill(plan->statistics(), 1.0F);
  return plan;
}

Graph small_network() {
  Chain chain({3, 24, 24});
  for (const std::int64_t width : {20, 40}) {
    chain.add(op::Conv{.out_channels = width, .padding = {1, 1}});
    chain.add(op::BatchNorm());
    chain.add(op::Activation());
    chain.add(op::Pool());
  }
  chain.add(op::Dropout());
  chain.add(op::Reshape{{element_count(chain.shape())}});
  chain.add(op::Linear{.out_features = 200});
  return chain.graph;
}

TEST(NativePlan, IsRegisteredAsAnEngine) {
  Chain chain({2});
  chain.add(op::Linear{.out_features = 1, .bias = false});
  const auto plan =
      factory().create<Engine>({.type = Value("Native")})->compile(chain.graph, {.training = false});
  Batch batch{.size = 1, .inputs = {Tensor(DType::f32, {1, 2})}};
  std::ranges::copy(Floats{2, 3}, plan->parameters().begin());
  std::ranges::copy(Floats{10, 100}, batch.inputs[0].as<float>().begin());
  plan->prepare_inference();
  EXPECT_EQ(copy_of(plan->infer(batch)[0]), Floats{320});
}

TEST(NativePlan, NeitherReadsNorWritesGradientsThatItHasCalledFinal) {
  Chain chain({8, 24, 24});
  for (const std::int64_t groups : {1, 8, 1}) {
    const NodeId skipped = chain.last();
    chain.add(op::Conv{.out_channels = 8, .padding = {1, 1}, .groups = groups, .bias = true});
    const NodeId normed = chain.add(op::BatchNorm());
    chain.add(op::Add(), {normed, chain.add(op::GroupNorm(), {skipped})});
    chain.add(op::Activation());
  }
  for (const Graph& graph : {small_network(), chain.graph}) {
    Rng rng(1);
    const Batch batch = random_batch(graph, 9, rng);
    const auto plan = random_plan(graph, {.batch_size = 9});
    plan->backward(plan->forward(batch, rng));
    const std::span<float> gradients = plan->gradients();
    const Floats expected = copy_of(gradients);

    Floats taken(gradients.size());
    std::size_t end = gradients.size();
    const auto take_from = [&](std::size_t offset) {
      for (; end > offset; --end) taken[end - 1] = std::exchange(gradients[end - 1], NAN);
    };
    std::ranges::fill(gradients, 0.0F);
    plan->on_gradients_final = take_from;
    plan->backward(plan->forward(batch, rng));
    EXPECT_LT(end, gradients.size() / 2);
    take_from(0);
    EXPECT_TRUE(taken == expected);
    EXPECT_TRUE(std::ranges::all_of(gradients, [](float value) { return std::isnan(value); }));
  }
}

TEST(NativePlan, RepeatsItsResultsExactlyOnSeveralThreads) {
  const Graph graph = small_network();
  Rng rng(1);
  const Batch batch = random_batch(graph, 23, rng);
  const auto gradients = [&] {
    const auto plan = random_plan(graph, {.batch_size = 32, .threads = 4});
    plan->backward(plan->forward(batch, rng));
    return copy_of(plan->gradients());
  };
  const Floats first = gradients();
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(gradients() == first);
}

TEST(NativePlan, InfersWithTheWeightsOfTheLastPreparation) {
  const Graph graph = small_network();
  Rng rng(1);
  const Batch batch = random_batch(graph, 4, rng);
  const auto used = random_plan(graph, {.batch_size = 4});
  const auto fresh = random_plan(graph, {.batch_size = 4, .training = false});
  used->prepare_inference();
  const Floats before = copy_of(used->infer(batch)[0]);
  for (Plan* plan : {used.get(), fresh.get()}) {
    for (float& value : plan->parameters()) value *= 2;
    std::ranges::fill(plan->statistics(), 0.5F);
    plan->prepare_inference();
  }
  EXPECT_FALSE(copy_of(used->infer(batch)[0]) == before);
  EXPECT_TRUE(copy_of(used->infer(batch)[0]) == copy_of(fresh->infer(batch)[0]));
}

TEST(NativePlan, DropsTheSameElementsInBothPassesOnEveryTarget) {
  constexpr std::int64_t kWidth = 1001;
  constexpr std::int64_t kBatch = 100;
  Chain chain({1});
  chain.add(op::Linear{.out_features = kWidth, .bias = false});
  chain.add(op::Dropout{0.2});
  Batch ones{.size = kBatch, .inputs = {Tensor(DType::f32, {kBatch, 1})}};
  std::ranges::fill(ones.inputs[0].as<float>(), 1.0F);
  Floats first;
  int threads = 0;
  for_each_target([&] {
    const auto plan = random_plan(chain.graph, {.batch_size = kBatch, .threads = ++threads});
    std::ranges::fill(plan->parameters(), 1.0F);
    const Floats other = copy_of(plan->forward(ones, Rng(8))[0]);
    const Floats mask = copy_of(plan->forward(ones, Rng(7))[0]);
    if (first.empty()) first = mask;
    EXPECT_TRUE(mask == first);
    EXPECT_FALSE(mask == other);
    EXPECT_NEAR(std::ranges::count(mask, 0.0F), 0.2 * kWidth * kBatch, 500);
    EXPECT_EQ(std::ranges::count(mask, 0.0F) + std::ranges::count(mask, 1.25F), kWidth * kBatch);

    const Floats unit(kWidth * kBatch, 1);
    plan->backward({unit});
    Floats sums(kWidth);
    for (std::size_t i = 0; i < mask.size(); ++i) sums[i % kWidth] += mask[i];
    EXPECT_TRUE(copy_of(plan->gradients().first(kWidth)) == sums);
    plan->prepare_inference();
    EXPECT_TRUE(copy_of(plan->infer(ones)[0]) == unit);
  });
}

TEST(NativePlan, ShowsNanInTheSampleThatHasItAndThenRecovers) {
  for (int kind = 0; kind < 8; ++kind) {
    Chain chain({3, 4, 4});
    chain.add(op::Conv{.out_channels = 5, .padding = {1, 1}, .bias = true});
    chain.add(op::Activation{static_cast<op::Activation::Kind>(kind)});
    chain.add(op::Pool{.kernel = {4, 4}});
    for_each_target([&] {
      const auto plan = random_plan(chain.graph, {.batch_size = 2});
      Rng rng(1);
      Batch batch = random_batch(chain.graph, 2, rng);
      const Floats clean = copy_of(plan->forward(batch, rng)[0]);
      const float kept = std::exchange(batch.inputs[0].as<float>()[20], NAN);
      plan->prepare_inference();
      for (const Floats& spoiled : {copy_of(plan->forward(batch, rng)[0]), copy_of(plan->infer(batch)[0])}) {
        for (int i = 0; i < 10; ++i) EXPECT_EQ(std::isnan(spoiled[i]), i < 5) << "activation " << kind;
      }
      batch.inputs[0].as<float>()[20] = kept;
      EXPECT_EQ(copy_of(plan->forward(batch, rng)[0]), clean);
    });
  }
}

TEST(NativePlan, RefusesCallsThatDoNotFit) {
  const Graph graph = small_network();
  const auto plan = random_plan(graph, {.batch_size = 2});
  Rng rng(1);
  EXPECT_THROW(plan->backward({}), std::logic_error);
  EXPECT_THROW(plan->infer(random_batch(graph, 3, rng)), std::invalid_argument);
  EXPECT_THROW(plan->infer({.size = 2, .inputs = random_batch(graph, 1, rng).inputs}), std::invalid_argument);
  const Batch batch = random_batch(graph, 2, rng);
  EXPECT_THROW(plan->backward({plan->forward(batch, rng)[0].first(3)}), std::invalid_argument);
  EXPECT_THROW(random_plan(graph, {.batch_size = 2, .training = false})->forward(batch, rng),
               std::logic_error);
  EXPECT_THAT(input_error([&] { random_plan(graph, {.device = "cuda:0"}); }), testing::HasSubstr("cuda:0"));
}

TEST(Leases, NeverShareMemoryAtTheSameMoment) {
  Rng rng(1);
  std::vector<native::Lease> leases(200);
  std::vector<native::Lease*> all;
  std::int64_t unshared = 0;
  for (native::Lease& lease : leases) {
    lease = {.size = rng.between(1, 5000), .first = rng.below(100)};
    lease.last = lease.first + rng.below(10);
    unshared += lease.size;
    all.push_back(&lease);
  }
  const std::int64_t total = native::pack(all);
  EXPECT_EQ(total < unshared / 4, native::kReuses);
  for (const native::Lease* a : all) {
    EXPECT_LE(a->offset + a->size, total);
    for (const native::Lease* b : all) {
      const bool apart = a->last < b->first || b->last < a->first || a->offset + a->size <= b->offset ||
                         b->offset + b->size <= a->offset;
      ASSERT_EQ(apart, a != b);
    }
  }
}

}  // namespace
}  // namespace vega::test
