#include <algorithm>

#include "plugins/trainer/classes.hpp"
#include "plugins/trainer/scorer.hpp"

namespace vega::training {
namespace {

class HostEvaluator final : public Evaluator {
 public:
  struct Params {
    Value metric;
    Value engine;
    bool evaluate_latency = true;
    void describe(Schema& s) {
      s.field("metric", metric, kMetricHelp).holds("metric");
      s.field("engine", engine, kEngineHelp).holds("engine");
      s.field("evaluate_latency", evaluate_latency,
              "Also report `latency`, in milliseconds for a test batch.");
      s.ignored({"is_fusion", "cuda", "report_freq"});
    }
  };

  HostEvaluator(Params params, const Context& context)
      : params_(std::move(params)), context_(context), scorer_(scoring_context(context), params_.metric) {
    check_engine(context.factory, params_.engine);
    if (context.data->size(Split::test) == 0)
      throw ParameterError("", "the dataset has no test split to score");
  }

  [[nodiscard]] Metrics evaluate(const Weights& weights, const Resources& resources) const override {
    const Graph& graph = required_graph(context_);
    const DataSource& data = *context_.data;
    Collective& ranks = *resources.ranks;
    const std::int64_t batch_size = std::min(data.batch_size(Split::test), data.size(Split::test));
    const std::unique_ptr<Plan> plan =
        make_engine(context_.factory, params_.engine, resources)
            ->load(graph, weights, {batch_size, resources.threads, false, resources.device});

    const auto stream = data.stream(Split::test, {Rng(0), ranks.rank(), ranks.size(), resources.threads});
    Metrics scores = scorer_.score(*plan, *stream, ranks);
    if (params_.evaluate_latency) scores["latency"] = measure_latency(*plan, data, Split::test, ranks);
    return scores;
  }

 private:
  Params params_;
  Context context_;
  Scorer scorer_;
};

}  // namespace

void add_evaluator(Registry& registry) {
  registry.add<Evaluator, HostEvaluator>("HostEvaluator",
                                         "Scores a model on the test split, on this machine.");
}

}  // namespace vega::training
