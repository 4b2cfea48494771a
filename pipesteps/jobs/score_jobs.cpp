#include <algorithm>

#include "pipesteps/jobs/jobs.hpp"
#include "pipesteps/support/setup.hpp"
#include "vega/engine.hpp"
#include "vega/job.hpp"
#include "vega/model.hpp"
#include "vega/worker_pool.hpp"

namespace vega::steps {
namespace {

class ValidateJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    const Setup setup(context.factory, Recipe::from_value(input["recipe"]), input["cache"].as_string());
    return to_value(
        setup.trainer().open({.weights = setup.starting_weights()}, context.resources)->validate());
  }
};

class EvaluateJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    const Setup setup(context.factory, Recipe::from_value(input["recipe"]), input["cache"].as_string());
    const auto evaluator =
        context.factory.create<Evaluator>({input["type"], input["params"]}, setup.context());
    return to_value(evaluator->evaluate(setup.starting_weights(), context.resources));
  }
};

class LatencyJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    constexpr int kPasses = 11;
    const Setup setup(context.factory, Recipe::from_value(input["recipe"]));
    const Graph& graph = *setup.context().graph;
    const auto plan = context.factory.create<Engine>({"Native", {}})->compile(graph, {.training = false});
    const Weights weights = initial_weights(graph, Rng(0));
    WeightLayout(graph).pack(weights, true, plan->parameters());
    WeightLayout(graph).pack(weights, false, plan->statistics());
    plan->prepare_inference();

    Batch batch{.size = 1};
    for (const InputSpec& spec : setup.context().data->signature().inputs) {
      Shape shape = spec.shape;
      std::rotate(shape.begin(), shape.begin() + 1, shape.end());
      shape.insert(shape.begin(), 1);
      batch.inputs.emplace_back(spec.dtype, shape);
    }
    std::vector<double> seconds;
    for (int pass = 0; pass < kPasses; ++pass) {
      const Clock::time_point start = Clock::now();
      plan->infer(batch);
      seconds.push_back(seconds_between(start, Clock::now()));
    }
    std::ranges::sort(seconds);
    return seconds[kPasses / 2] * 1e3;
  }
};

}  // namespace

void register_score_jobs(Registry& registry) {
  registry.add<Job, ValidateJob>("Validate", "Scores given weights on the validation split.");
  registry.add<Job, EvaluateJob>("Evaluate", "Runs an evaluator on given weights.");
  registry.add<Job, LatencyJob>("Latency",
                                "Times an untrained model on one sample and one core, in milliseconds.");
}

}  // namespace vega::steps
