#pragma once

// What the trainer and the evaluator share: choosing an engine, and scoring a model on a split.

#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include "vega/class_factory.hpp"
#include "vega/engine.hpp"
#include "vega/metric.hpp"
#include "vega/trainer.hpp"

namespace vega::training {

constexpr const char* kEngineHelp = "What runs the model: by default Native on the CPU and Torch on a GPU.";
constexpr const char* kMetricHelp =
    "As {type, params}, or a list of those. By default accuracy, or for a regression MSE and r2score.";

/// Checks an `engine` section without loading the engine's library.
void check_engine(const ClassFactory& factory, const Value& section);
std::unique_ptr<Engine> make_engine(const ClassFactory& factory, const Value& section,
                                    const Resources& resources);
/// Throws unless the step has a dataset, and its model, if that is known, fits the targets.
ScoringContext scoring_context(const ModelContext& context);
const Graph& required_graph(const ModelContext& context);
bool all_finite(std::span<const float> values);

class Scorer {
 public:
  /// Called with each batch and its index, before and after the model has seen it.
  using Hook = std::function<void(Batch&, std::int64_t, bool done)>;

  Scorer(const ScoringContext& context, const Value& metric_section);

  [[nodiscard]] const std::vector<Objective>& scores() const { return scores_; }
  /// Gives all ranks the scores of all their batches. If an output is not finite, all of them throw.
  Metrics score(Session& model, BatchStream& stream, Collective& ranks, const Hook& hook = {}) const;

 private:
  ScoringContext context_;
  std::vector<ClassSpec> specs_;
  std::vector<Objective> scores_;
};

/// Milliseconds for one batch of `split` on rank 0: the mean of ten passes, after one to warm up.
double measure_latency(Session& model, const DataSource& data, Split split, Collective& ranks);

}  // namespace vega::training
