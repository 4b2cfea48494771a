// The kinds that take part in training and scoring.

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <numeric>
#include <random>
#include <utility>

#include "contract/rig.hpp"
#include "vega/engine.hpp"
#include "vega/lr_scheduler.hpp"
#include "vega/metric.hpp"
#include "vega/optimizer.hpp"
#include "vega/trainer.hpp"

namespace vega::contract {
namespace {

using Floats = std::vector<float>;

bool near(double a, double b, double tolerance = 1e-4) {
  return std::abs(a - b) <= tolerance * std::max({1.0, std::abs(a), std::abs(b)});
}

bool all_near(std::span<const float> a, std::span<const float> b, double tolerance = 1e-4) {
  return std::ranges::equal(a, b, [&](float x, float y) { return near(x, y, tolerance); });
}

Floats noise(std::size_t count) {
  Rng rng(1);
  Floats values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(rng.normal()); });
  return values;
}

/// Made-up outputs for some samples of a batch, with their targets.
struct Scored {
  Batch batch;
  Floats outputs;

  static Scored of(Rig& rig, const ScoringContext& context) {
    Batch batch = rig.batch();
    const std::int64_t size = batch.size;
    expect(size > 1, "to check it, the config needs batches of two or more samples");
    return {std::move(batch), noise(size * context.width())};
  }
  [[nodiscard]] Scored part(std::int64_t begin, std::int64_t end) const {
    const std::int64_t width = std::ssize(outputs) / batch.size;
    Scored result{batch, {outputs.begin() + (begin * width), outputs.begin() + (end * width)}};
    result.batch.size = end - begin;
    for (std::int64_t i = begin; i < end; ++i)
      std::ranges::copy(batch.targets.row(i), result.batch.targets.row(i - begin).begin());
    return result;
  }
  [[nodiscard]] std::array<Scored, 2> parts() const { return {part(0, 1), part(1, batch.size)}; }
  [[nodiscard]] Plan::Outputs predictions() const { return {outputs}; }
};

void check_loss(Rig& rig, const ClassInfo& info) {
  constexpr float kStep = 1e-3F;
  constexpr std::size_t kMostProbes = 200;
  const ScoringContext context{rig.factory, rig.data().signature()};
  const auto loss = rig.factory.create<Loss>(rig.spec(info), context);
  Floats gradient;
  const auto evaluate = [&](const Scored& scored) {
    gradient.assign(scored.outputs.size(), NAN);
    return loss->evaluate(scored.predictions(), scored.batch, std::array{std::span(gradient)});
  };
  const Scored whole = Scored::of(rig, context);
  const auto [one, others] = whole.parts();
  const LossSum first = evaluate(one);
  const LossSum rest = evaluate(others);
  const LossSum sum = evaluate(whole);
  expect(near(sum.total, first.total + rest.total) && near(sum.count, first.count + rest.count),
         "a batch's total and count are not the sums of its parts'");

  // One sample at a time, so that the others' rounding does not drown the difference.
  std::size_t probes = 0;
  for (std::int64_t sample = 0; sample < whole.batch.size; ++sample) {
    Scored alone = whole.part(sample, sample + 1);
    const double total = evaluate(alone).total;
    const Floats claimed = std::exchange(gradient, {});
    for (std::size_t i = 0; i < claimed.size() && ++probes <= kMostProbes; ++i) {
      const float at = alone.outputs[i];
      const auto slope = [&](float step) {
        alone.outputs[i] = at + step;
        return (evaluate(alone).total - total) / (alone.outputs[i] - at);
      };
      // Near a kink, only one side agrees.
      const double above = slope(kStep);
      expect(near(claimed[i], above, 1e-2) || near(claimed[i], slope(-kStep), 1e-2),
             fmt::format("a gradient is {:.4g}, but its finite difference is {:.4g}", claimed[i], above));
      alone.outputs[i] = at;
    }
  }
}

/// One of two ranks, whose turns come one after the other: the second gets the sums of both.
class Relay final : public Collective {
 public:
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return 2; }
  void sum(std::span<float> values) override { add(values); }
  void sum(std::span<double> values) override { add(values); }
  void broadcast(std::span<std::byte> /*bytes*/) override { ++calls; }
  void become_second() { rank_ = 1; }

  int calls = 0;

 private:
  template <class Number>
  void add(std::span<Number> values) {
    ++calls;
    if (rank_ == 0) return held_.assign(values.begin(), values.end());
    for (std::size_t i = 0; i < std::min(values.size(), held_.size()); ++i) values[i] += held_[i];
  }

  int rank_ = 0;
  std::vector<double> held_;
};

void check_metric(Rig& rig, const ClassInfo& info) {
  const ScoringContext context{rig.factory, rig.data().signature()};
  const auto score = [&](std::span<const Scored> batches, Collective& ranks) {
    const auto metric = rig.factory.create<Metric>(rig.spec(info), context);
    for (const Scored& scored : batches) metric->add(scored.predictions(), scored.batch);
    Metrics scores = metric->finish(ranks);
    const auto is_given = [&](const Objective& named) { return scores.contains(named.name); };
    expect(!scores.empty() && scores.size() == metric->scores().size() &&
               std::ranges::all_of(metric->scores(), is_given),
           "`finish` does not give the scores that `scores` names");
    return scores;
  };
  const Scored whole = Scored::of(rig, context);
  const Metrics expected = score({&whole, 1}, alone());
  const auto agrees = [&](const Metrics& scores) {
    return std::ranges::all_of(expected,
                               [&](const auto& entry) { return near(entry.second, scores.at(entry.first)); });
  };
  const std::array parts = whole.parts();
  expect(agrees(score(parts, alone())), "its scores depend on how the samples are divided into batches");
  Relay ranks;
  score({&parts[1], 1}, ranks);
  // A second exchange may depend on the first, which ranks that take turns cannot serve.
  if (ranks.calls > 1) return;
  ranks.become_second();
  expect(agrees(score({parts.data(), 1}, ranks)), "its scores are not those of all ranks' samples together");
}

void check_optimizer(Rig& rig, const ClassInfo& info) {
  constexpr int kSteps = 50;
  const auto make = [&] { return rig.factory.create<Optimizer>(rig.spec(info), {rig.factory}); };
  // The last stands for the zeros between weights.
  Floats start = noise(32);
  start.back() = 0;
  const auto descend = [&](double scale, bool anew) {
    auto optimizer = make();
    Floats point = start;
    Floats state;
    for (const Optimizer::Slot& slot : optimizer->slots())
      state.insert(state.end(), point.size(), slot.initial);
    for (int step = 1; step <= kSteps; ++step) {
      if (anew) optimizer = make();
      Floats gradient = point;
      for (float& value : gradient) value /= scale;
      optimizer->apply({.learning_rate = optimizer->learning_rate(), .step = step, .gradient_scale = scale},
                       point, gradient, state);
    }
    return point;
  };
  const auto height = [](const Floats& point) {
    return std::inner_product(point.begin(), point.end(), point.begin(), 0.0);
  };
  const Floats end = descend(1, false);
  expect(end.back() == 0, "it moves a zero whose gradient is zero");
  expect(height(end) < height(start), "it does not descend a bowl");
  expect(end == descend(1, true), "it keeps state outside its slots");
  expect(all_near(end, descend(0.25, false)), "it does not multiply gradients by `gradient_scale`");
}

void check_lr_scheduler(Rig& rig, const ClassInfo& info) {
  constexpr std::int64_t kEpochs = 10;
  constexpr std::int64_t kBatches = 7;
  const Value section = rig.mention(info).is_null() ? Value(info.name) : rig.mention(info);
  const auto at = [](const LrScheduler& schedule, std::int64_t step) {
    return schedule.rates(0.1, {step / kBatches, step % kBatches, kBatches, kEpochs});
  };
  const auto forward = make_lr_scheduler(rig.factory, section);
  std::vector<Rates> rates;
  for (std::int64_t step = 0; step < kEpochs * kBatches; ++step) {
    const auto& [rate, momentum] = rates.emplace_back(at(*forward, step));
    expect(std::isfinite(rate) && rate >= 0, fmt::format("the rate of step {} is {}", step, rate));
    expect(forward->sets_momentum() || !momentum, "it gives a momentum, but `sets_momentum` is false");
  }
  const auto backward = make_lr_scheduler(rig.factory, section);
  for (std::int64_t step = std::ssize(rates); step-- > 0;) {
    const auto [rate, momentum] = at(*backward, step);
    expect(rate == rates[step].learning_rate && momentum == rates[step].momentum,
           "its rates depend on earlier calls");
  }
}

void check_network(Rig& rig, const ClassInfo& /*info*/) {
  const Value built = describe(rig.model().graph);
  expect(built == describe(build_graph(rig.factory, rig.first("model.model_desc"), rig.data().signature())),
         "it builds another graph each time");
}

void check_engine(Rig& rig, const ClassInfo& info) {
  const Batch batch = rig.batch();
  const auto compute = [&](const ClassSpec& spec) {
    const auto plan =
        rig.factory.create<Engine>(spec)->load(rig.model().graph, rig.model().weights, {batch.size});
    const auto copy = [](std::span<const float> values) { return Floats(values.begin(), values.end()); };
    const Floats inferred = copy(plan->infer(batch).at(0));
    const Floats trained = copy(plan->forward(batch, Rng(0)).at(0));
    const Floats upstream = noise(trained.size());
    plan->backward({upstream});
    return std::array{inferred, trained, copy(plan->gradients())};
  };
  const std::array ours = compute(rig.spec(info));
  expect(ours == compute(rig.spec(info)), "it computes other numbers each time");
  const std::vector<const ClassInfo*> engines = rig.factory.classes(Engine::kKind);
  const auto other =
      std::ranges::find_if(engines, [&](const ClassInfo* engine) { return engine->library != info.library; });
  expect(other != engines.end(), "there is no other engine to compare it with");
  const std::array theirs = compute({(*other)->name, {}});
  // Engines need not drop the same values.
  const auto drops = [](const Node& node) { return std::holds_alternative<op::Dropout>(node.op); };
  const std::size_t compared = std::ranges::any_of(rig.model().graph.nodes(), drops) ? 1 : ours.size();
  constexpr std::array kWhat = {"outputs in inference", "outputs in training", "gradients"};
  for (std::size_t i = 0; i < compared; ++i)
    expect(all_near(ours[i], theirs[i], 1e-3),
           fmt::format("its {} differ from {}'s", kWhat[i], (*other)->name));
}

void check_evaluator(Rig& rig, const ClassInfo& info) {
  const ModelContext context{rig.factory, &rig.data(), &rig.model().graph};
  const auto evaluate = [&] {
    Metrics scores =
        rig.factory.create<Evaluator>(rig.spec(info), context)->evaluate(rig.model().weights, {});
    expect(!scores.empty(), "it gives no score");
    for (const auto& [name, score] : scores) expect(std::isfinite(score), name + " is not finite");
    std::erase_if(scores, [](const auto& score) { return score.first.find("latency") != std::string::npos; });
    return scores;
  };
  const Metrics scores = evaluate();
  expect(scores == evaluate(), "a score that is no latency differs each time");
}

void check_transport(Rig& rig, const ClassInfo& info) {
  constexpr int kRanks = 3;
  // More than a socket's buffer holds.
  constexpr std::size_t kValues = 300'000;
  const auto transport = rig.factory.create<Transport>({info.name, {}});
  // Ranks that a launcher starts cannot be threads; the pipeline has run them.
  if (!transport->launcher({.shares = {{"localhost", kRanks}}}).empty()) return;
  const std::string meeting = fmt::format("vega-contract-{:x}", std::random_device()());
  const auto take_part = [&](int rank) {
    const auto ranks = transport->join(meeting, rank, kRanks);
    Floats floats(kValues);
    std::iota(floats.begin(), floats.end(), static_cast<float>(rank));
    std::array doubles = {rank + 0x1p-40};
    std::array sent = {rank + 7};
    ranks->sum(floats);
    ranks->sum(doubles);
    ranks->broadcast(std::as_writable_bytes(std::span(sent)));
    expect(ranks->rank() == rank && ranks->size() == kRanks, "a rank or the size is wrong");
    for (std::size_t i = 0; i < kValues; ++i) expect(floats[i] == 3 * (i + 1), "a sum of floats is wrong");
    expect(doubles[0] == 3 * (1 + 0x1p-40), "a sum of doubles is wrong");
    expect(sent[0] == 7, "a broadcast does not give every rank the bytes of rank 0");
  };
  std::array<std::future<void>, kRanks> parts;
  for (int rank = 0; rank < kRanks; ++rank) parts[rank] = std::async(std::launch::async, take_part, rank);
  for (std::future<void>& part : parts) part.get();
}

}  // namespace

Checks numeric_checks() {
  return {{Loss::kKind, check_loss},           {Metric::kKind, check_metric},
          {Optimizer::kKind, check_optimizer}, {LrScheduler::kKind, check_lr_scheduler},
          {"network", check_network},          {Engine::kKind, check_engine},
          {Evaluator::kKind, check_evaluator}, {Transport::kKind, check_transport}};
}

}  // namespace vega::contract
