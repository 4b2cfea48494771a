#include "plugins/trainer/scorer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace vega::training {

void check_engine(const ClassFactory& factory, const Value& section) {
  if (section.is_null()) return;
  const ClassSpec spec = ClassSpec::flat(section);
  const ClassInfo& info = factory.get(Engine::kKind, spec.type);
  std::vector<Value> unused(info.fields.size());
  Schema schema;
  for (std::size_t i = 0; i < unused.size(); ++i) schema.field(info.fields[i].name, unused[i], "");
  schema.read(spec.params, info.name);
}

std::unique_ptr<Engine> make_engine(const ClassFactory& factory, const Value& section,
                                    const Resources& resources) {
  return factory.create<Engine>(ClassSpec::flat(section, resources.device == "cpu" ? "Native" : "Torch"));
}

ScoringContext scoring_context(const ModelContext& context) {
  if (context.data == nullptr) throw ParameterError("", "the step needs a 'dataset'");
  const Signature& signature = context.data->signature();
  const ScoringContext scoring{context.factory, signature, context.graph};
  const bool classes = signature.task == Task::classification;
  if (classes ? scoring.width() < signature.outputs : scoring.width() != signature.outputs) {
    throw ParameterError("", "the model gives {} values for a sample, but the dataset has {} {}",
                         scoring.width(), signature.outputs, classes ? "classes" : "targets");
  }
  return scoring;
}

const Graph& required_graph(const ModelContext& context) {
  if (context.graph == nullptr) throw InputError("the step has no 'model'");
  return *context.graph;
}

bool all_finite(std::span<const float> values) {
  // Without an early exit, this becomes vector code.
  int faults = 0;
  for (const float value : values) faults |= int{!std::isfinite(value)};
  return faults == 0;
}

Scorer::Scorer(const ScoringContext& context, const Value& metric_section) : context_(context) {
  const bool classes = context.signature.task == Task::classification;
  Value::List sections = metric_section.is_list() ? metric_section.as_list() : Value::List{metric_section};
  if (sections.empty()) throw InputError(metric_section.origin(), "expected at least one metric");
  if (metric_section.is_null() && !classes) sections.emplace_back("r2score");
  for (const Value& section : sections) {
    const ClassSpec& spec = specs_.emplace_back(ClassSpec::nested(section, classes ? "accuracy" : "MSE"));
    for (const Objective& score : context.factory.create<Metric>(spec, context)->scores()) {
      if (std::ranges::count(scores_, score.name, &Objective::name) > 0) {
        throw InputError(section.origin(), "the score '{}' is given twice", score.name);
      }
      scores_.push_back(score);
    }
  }
}

Metrics Scorer::score(Session& model, BatchStream& stream, Collective& ranks, const Hook& hook) const {
  std::vector<std::unique_ptr<Metric>> metrics;
  metrics.reserve(specs_.size());
  for (const ClassSpec& spec : specs_) metrics.push_back(context_.factory.create<Metric>(spec, context_));

  double faults = 0;
  for (std::int64_t index = 0; Batch* batch = stream.next(); ++index) {
    if (hook) hook(*batch, index, false);
    if (batch->size > 0) {
      const Session::Outputs& outputs = model.infer(*batch);
      faults += int{!all_finite(outputs[0])};
      for (const auto& metric : metrics) metric->add(outputs, *batch);
    }
    if (hook) hook(*batch, index, true);
  }
  ranks.sum(std::span(&faults, 1));
  if (faults > 0) throw std::runtime_error("training diverged: the model's outputs are not finite");

  Metrics scores;
  for (const auto& metric : metrics) scores.merge(metric->finish(ranks));
  return scores;
}

double measure_latency(Session& model, const DataSource& data, Split split, Collective& ranks) {
  constexpr int kPasses = 10;
  double milliseconds = 0;
  if (ranks.rank() == 0) {
    const std::unique_ptr<BatchStream> stream = data.stream(split, {});
    const Batch& batch = *stream->next();
    // Outputs come back in host memory, so a GPU has finished by then.
    model.infer(batch);
    const auto start = std::chrono::steady_clock::now();
    for (int pass = 0; pass < kPasses; ++pass) model.infer(batch);
    milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  ranks.sum(std::span(&milliseconds, 1));
  return milliseconds / kPasses;
}

}  // namespace vega::training
