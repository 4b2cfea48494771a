
#include "pipesteps/jobs/jobs.hpp"
#include "pipesteps/support/setup.hpp"
#include "vega/backend.hpp"
#include "vega/job.hpp"
#include "vega/model.hpp"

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
    // Each candidate of a search is timed, so this must be brief.
    constexpr double kSeconds = 0.005;
    const Setup setup(context.factory, Recipe::from_value(input["recipe"]));
    const Graph& graph = *setup.context().graph;
    const auto plan = context.factory.create<Engine>({"Native", {}})
                          ->load(graph, initial_weights(graph, Rng(0)), {.training = false});
    return median_latency(*plan, graph, kSeconds);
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
