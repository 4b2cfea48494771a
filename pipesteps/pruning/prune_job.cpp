// The work of pruning that is done in a worker.

#include <algorithm>

#include "pipesteps/pruning/latency.hpp"
#include "pipesteps/pruning/plugin.hpp"
#include "pipesteps/pruning/pruner.hpp"
#include "pipesteps/pruning/target.hpp"
#include "pipesteps/support/setup.hpp"
#include "vega/exporter.hpp"
#include "vega/files.hpp"
#include "vega/job.hpp"
#include "vega/log.hpp"
#include "vega/refitter.hpp"
#include "vega/worker_pool.hpp"

namespace vega::pruning {
namespace {

namespace fs = std::filesystem;

/// Our own timing aims this far below the limit, so that the next one meets it too.
constexpr double kMargin = 0.95;

Rng calibration_rng(std::int64_t seed) { return Rng(seed).derive("calibration"); }

class PruneJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    const Clock::time_point start = Clock::now();
    const auto target = read_params<Target>(input["target"], "Prune");
    const fs::path folder = input["folder"].as_string();
    const steps::Setup setup(context.factory, steps::Recipe::from_value(input["recipe"]),
                             input["cache"].as_string());
    Model model{*setup.context().graph, setup.starting_weights()};
    if (!setup.recipe().fresh_prefixes.empty())
      model.weights.merge(initial_weights(model.graph, Rng(setup.recipe().seed)));
    write_safetensors(folder / kUnprunedFile, {model.weights, {}});
    Calibration calibration =
        Calibration::draw(context.factory, *setup.context().data, model.graph, target.samples,
                          calibration_rng(setup.recipe().seed), context.resources.threads);
    const std::int64_t samples = calibration.samples();
    Pruner pruner(std::move(model), std::move(calibration), target.remove_blocks);

    Value scores = input["scores"];
    if (scores.is_null())
      scores = target.max_latency_ms ? meet_latency(pruner, target, folder, context) : Value::Map{};
    const double share =
        scores.contains("keep_flops") ? scores["keep_flops"].as_double() : target.most_flops();
    const Selection selection = pruner.choose({share, target.round_to});
    const Model pruned = pruner.prune(selection);
    write_safetensors(folder / kPrunedFile, {pruned.weights, {}});
    return Value::Map{{"model_desc", describe(pruned.graph)},
                      {"scores", scores},
                      {"samples", samples},
                      {"removed_blocks", selection.removed.size()},
                      {"seconds", seconds_between(start, Clock::now())}};
  }

 private:
  static double time(const Graph& graph, const Target& target, const fs::path& folder,
                     const JobContext& context) {
    if (target.latency_command.empty()) {
      const Value input = Value::Map{{"description", describe(graph)}};
      return context.factory.create<Job>({"TimeExported", {}})
          ->run(input, context)["milliseconds"]
          .as_double();
    }
    const fs::path file = folder / "timed.onnx";
    context.factory.create<Exporter>({"Onnx", {}})->write({graph, initial_weights(graph, Rng(0))}, file);
    return time_by_command(target.latency_command, file);
  }

  static Value meet_latency(Pruner& pruner, const Target& target, const fs::path& folder,
                            const JobContext& context) {
    // Nearby shares often give the same widths.
    std::map<std::string, double> times;
    const auto time_once = [&](const Graph& graph) {
      const auto [entry, fresh] = times.try_emplace(to_json(describe(graph)));
      if (!fresh) return entry->second;
      entry->second = time(graph, target, folder, context);
      log::info("{} multiply-accumulates take {:.4g} ms", graph.multiply_accumulates(), entry->second);
      return entry->second;
    };
    const double unpruned = time_once(pruner.graph());
    const double limit = *target.max_latency_ms;
    const Timing found = largest_within(
        limit * (target.latency_command.empty() && unpruned > limit ? kMargin : 1), pruner.least_share(),
        target.most_flops(), [&](double share) {
          return time_once(cut(pruner.graph(), pruner.map(), pruner.choose({share, target.round_to})));
        });
    if (found.milliseconds > limit) {
      throw std::runtime_error(fmt::format(
          "max_latency_ms of {} is out of reach: the model takes {:.3g} ms, and {:.3g} ms at its smallest",
          limit, unpruned, found.milliseconds));
    }
    return Value::Map{
        {"keep_flops", found.share}, {"unpruned_latency_ms", unpruned}, {"latency_ms", found.milliseconds}};
  }
};

class LeastSquares final : public Refitter {
 public:
  explicit LeastSquares(const Context& context) : factory_(context.factory) {}

  [[nodiscard]] Weights cut(const Model& model, const Value& arch_params, const DataSource& data,
                            std::int64_t seed) const override {
    const ChannelMap map = map_channels(model.graph);
    const Selection plain = select(model.graph, map, arch_params, std::vector<double>(map.unit_count));
    if (plain.removed.empty() && std::ranges::count(plain.counts, 0) == 0)
      return vega::cut(model, map, plain).weights;

    // The trials of a search all start from one model, which a worker studies only once.
    static thread_local std::pair<Value, std::unique_ptr<Pruner>> last;
    auto& [key, pruner] = last;
    Value wanted = Value::List{data.key(), describe(model.graph)};
    if (!pruner || key != wanted || pruner->weights() != model.weights) {
      pruner.reset();
      pruner = std::make_unique<Pruner>(
          model, Calibration::draw(factory_, data, model.graph, std::nullopt, calibration_rng(seed), 1));
      key = std::move(wanted);
    }
    return pruner->prune(select(model.graph, map, arch_params, pruner->importance())).weights;
  }

 private:
  const ClassFactory& factory_;
};

}  // namespace

void register_jobs(Registry& registry) {
  registry.add<Job, PruneJob>("Prune", "Prunes and refits a model to a budget of operations or of time.");
  registry.add<Refitter, LeastSquares>("LeastSquares",
                                       "Refits the layers that _arch_params have taken inputs from.");
}

}  // namespace vega::pruning
