// Losses against finite differences; metrics, optimizers and schedules against values worked out by hand.

#include <cmath>

#include "tests/plugins/training/rig.hpp"
#include "vega/lr_scheduler.hpp"
#include "vega/metric.hpp"
#include "vega/optimizer.hpp"

namespace vega::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

template <class T>
Batch batch_of(const std::vector<T>& targets, std::int64_t width = 1) {
  Batch batch{.size = std::ssize(targets) / width,
              .targets = Tensor(std::is_integral_v<T> ? DType::i64 : DType::f32, {std::ssize(targets)})};
  std::ranges::copy(targets, batch.targets.as<T>().begin());
  return batch;
}

void expect_gradient_is_slope(const std::string& section, Task task) {
  SCOPED_TRACE(section);
  Graph graph;
  const NodeId input = graph.add("input", op::Input{.shape = {3}});
  graph.set_outputs({graph.add("main", op::Linear{3}, {input}), graph.add("aux", op::Linear{3}, {input})});
  const Signature signature{.task = task, .outputs = 3};
  const auto loss = factory().create<Loss>(ClassSpec::nested(yaml(section)), {factory(), signature, &graph});
  const Batch batch = task == Task::classification ? batch_of<std::int64_t>({2, 0, 1})
                                                   : batch_of<float>({0.5, 1, 0, 0.25, 0, 1, 1, 0.75, 0}, 3);
  Rng rng(5);
  std::vector<float> outputs(18);
  for (float& output : outputs) output = 2 * rng.normal();
  const auto total = [&](std::vector<float>& gradients) {
    const std::array<std::span<const float>, 2> in{std::span(outputs).first(9), std::span(outputs).last(9)};
    return loss->evaluate(in, batch, std::array{std::span(gradients).first(9), std::span(gradients).last(9)})
        .total;
  };
  std::vector<float> gradients(18);
  std::vector<float> unused(18);
  EXPECT_GT(total(gradients), 0);
  constexpr float kStep = 1.0F / 128;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] += kStep;
    const double above = total(unused);
    outputs[i] -= 2 * kStep;
    EXPECT_NEAR(gradients[i], (above - total(unused)) / (2 * kStep), 1e-3) << i;
    outputs[i] += kStep;
  }
  for (const float fault : {NAN, INFINITY}) {
    outputs[1] = fault;
    EXPECT_FALSE(std::isfinite(total(unused)));
  }
}

TEST(Loss, GradientsMatchFiniteDifferences) {
  for (const ClassInfo* info : factory().classes()) {
    if (info->kind == Loss::kKind) expect_gradient_is_slope(info->name, Task::classification);
  }
  expect_gradient_is_slope(
      "{type: CrossEntropyLoss, params: {weight: [1, 2, 3], label_smoothing: 0.2, ignore_index: 0}}",
      Task::classification);
  for (const char* section :
       {"MSELoss", "L1Loss", "{type: SmoothL1Loss, params: {beta: 2}}",
        "{type: HuberLoss, params: {delta: 0.5}}",
        "{type: BCEWithLogitsLoss, params: {pos_weight: [1, 2, 3], weight: [3, 1, 2]}}"}) {
    expect_gradient_is_slope(section, Task::regression);
  }
}

TEST(Loss, CrossEntropyIsExactForExtremeLogits) {
  const Signature signature{.outputs = 2};
  const auto loss = factory().create<Loss>({"CrossEntropyLoss", {}}, {factory(), signature});
  const std::vector<float> logits{1e4, -1e4, 3, 3};
  std::vector<float> gradients(4);
  const LossSum sum = loss->evaluate(std::array{std::span(logits)}, batch_of<std::int64_t>({1, 0}),
                                     std::array{std::span(gradients)});
  EXPECT_NEAR(sum.total, 2e4 + std::log(2), 1e-6);
  EXPECT_EQ(sum.count, 2);
  EXPECT_THAT(gradients, testing::ElementsAre(1, -1, -0.5, 0.5));
}

Metrics score(const std::string& section, const std::vector<float>& outputs, const Batch& batch) {
  const Signature signature{
      .task = batch.targets.dtype == DType::i64 ? Task::classification : Task::regression,
      .outputs = std::ssize(outputs) / batch.size};
  const auto metric = factory().create<Metric>(ClassSpec::nested(yaml(section)), {factory(), signature});
  metric->add(std::array{std::span(outputs)}, batch);
  return metric->finish(alone());
}

TEST(Metric, AccuracyGivesTiesToTheFirstClass) {
  EXPECT_EQ(score("{type: accuracy, params: {topk: [2, 1]}}", {1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 2, 1},
                  batch_of<std::int64_t>({0, 1, 2, 2})),
            (Metrics{{"accuracy", 0.75}, {"accuracy_top2", 0.75}, {"accuracy_top1", 0.25}}));
}

TEST(Metric, RegressionScoresMatchTheirDefinitions) {
  EXPECT_DOUBLE_EQ(score("MSE", {1, 2, 5}, batch_of<float>({1, 3, 5})).at("MSE"), 1.0 / 3);
  EXPECT_DOUBLE_EQ(score("r2score", {1, 2, 5}, batch_of<float>({1, 3, 5})).at("r2score"), 1 - (1.0 / 8));
  EXPECT_EQ(score("r2score", {1, 2, 5}, batch_of<float>({0.1, 0.1, 0.1})).at("r2score"), 0);
}

TEST(Metric, AucCountsTiesAsHalf) {
  EXPECT_EQ(score("auc", {0.1, 0.4, 0.4, 0.8}, batch_of<float>({0, 0, 1, 1})).at("auc"), 0.875);
  EXPECT_THAT(input_error([] { score("auc", {1, 2}, batch_of<float>({1, 1})); }),
              testing::HasSubstr("two classes"));
}

/// A parameter of 1 after two steps with a gradient of 2, at a rate of 0.1.
double after_two_steps(const std::string& section) {
  const auto optimizer = factory().create<Optimizer>(ClassSpec::nested(yaml(section)));
  // Enough to run both the vector loop and its remainder.
  constexpr std::size_t kSize = 37;
  std::vector<float> parameters(kSize, 1);
  std::vector<float> state;
  for (const Optimizer::Slot& slot : optimizer->slots()) state.insert(state.end(), kSize, slot.initial);
  for (const int step : {1, 2}) {
    optimizer->apply({.learning_rate = 0.1, .step = step, .gradient_scale = 0.5}, parameters,
                     std::vector<float>(kSize, 4), state);
  }
  EXPECT_NEAR(parameters.front(), parameters.back(), 1e-6);
  return parameters[0];
}

TEST(Optimizer, StepsMatchClosedForms) {
  const std::vector<std::pair<std::string, double>> cases{
      {"SGD", 0.6},
      {"{type: SGD, params: {maximize: true}}", 1.4},
      {"{type: SGD, params: {weight_decay: 1}}", 0.7 - 0.27},
      {"{type: Momentum, params: {momentum: 0.5, dampening: 0.25}}", 0.8 - 0.25},
      {"{type: SGD, params: {momentum: 0.5, nesterov: true}}", 1 - 0.3 - 0.35},
      {"Adam", 0.8},
      {"{type: AdamW, params: {weight_decay: 1}}", (0.8 * 0.9) - 0.1},
      {"{type: Adagrad, params: {initial_accumulator_value: 5, lr_decay: 1}}",
       1 - (0.2 / 3) - (0.1 / std::sqrt(13))},
      {"{type: RMSProp, params: {alpha: 0.75}}", 0.8 - (0.2 / std::sqrt(1.75))},
      {"{type: Adadelta, params: {rho: 0, eps: 4}}", 1 - (0.2 * std::sqrt(0.5)) - (0.2 * std::sqrt(0.75))},
  };
  for (const auto& [section, expected] : cases)
    EXPECT_NEAR(after_two_steps(section), expected, 1e-5) << section;
}

/// For each of the two batches of three epochs, from a rate of 1.
std::vector<double> rates_of(const std::string& section) {
  const auto scheduler = make_lr_scheduler(factory(), yaml(section));
  std::vector<double> rates(6);
  for (int step = 0; step < 6; ++step)
    rates[step] = scheduler->rates(1, {step / 2, step % 2, 2, 3}).learning_rate;
  return rates;
}

TEST(LrScheduler, RatesHaveNoLagAndLengthsFollowTheHorizon) {
  const std::vector<std::pair<std::string, std::vector<double>>> cases{
      {"Constant", {1, 1, 1, 1, 1, 1}},
      {"StepLR", {1, 1, 0.1, 0.1, 0.01, 0.01}},
      {"{type: MultiStepLR, params: {milestones: [1], gamma: 0.5}}", {1, 1, 0.5, 0.5, 0.5, 0.5}},
      {"{type: MultiStepLR, by_epoch: false}", {1, 1, 1, 0.1, 0.1, 0.01}},
      {"CosineAnnealingLR", {1, 1, 0.75, 0.75, 0.25, 0.25}},
      {"{type: OneCycleLR, params: {pct_start: 0.5, div_factor: 2, final_div_factor: 5, anneal_strategy: "
       "linear}}",
       {0.5, 0.75, 1, 0.7, 0.4, 0.1}},
      {"{type: WarmupScheduler, by_epoch: false, params: {warmup_iters: 3, after_scheduler_config: "
       "CosineAnnealingLR}}",
       {0.1, 0.4, 0.7, 0.75, 0.25, 0.25}},
      {"{type: WarmupScheduler, params: {warmup_iters: 2, warmup_type: exp, warmup_ratio: 0.25}}",
       {0.25, 0.25, 0.5, 0.5, 1, 1}},
  };
  for (const auto& [section, expected] : cases) {
    EXPECT_THAT(rates_of(section), Pointwise(DoubleNear(1e-12), expected)) << section;
  }
}

TEST(LrScheduler, EveryOneStaysInRangeOnShortTrainingsAndPastTheHorizon) {
  for (const ClassInfo* info : factory().classes()) {
    if (info->kind != LrScheduler::kKind) continue;
    const auto scheduler = make_lr_scheduler(factory(), info->name);
    for (std::int64_t horizon = 1; horizon < 6; ++horizon) {
      const auto rate = [&](std::int64_t epoch) {
        return scheduler->rates(1, {epoch, 0, 1, horizon}).learning_rate;
      };
      EXPECT_GT(rate(0), 0.01) << info->name << " over " << horizon;
      for (std::int64_t epoch = 0; epoch < 2 * horizon; ++epoch) {
        EXPECT_TRUE(rate(epoch) > 0 && rate(epoch) <= 1)
            << info->name << " at " << epoch << " of " << horizon;
      }
    }
  }
}

}  // namespace
}  // namespace vega::test
