#include "pipesteps/support/evaluation.hpp"

#include <algorithm>

#include "vega/step_sections.hpp"

namespace vega::steps {

Evaluation::Evaluation(const Value& section) {
  if (section.is_null()) return;
  const ClassSpec spec = ClassSpec::flat(section, EvaluatorSection::kType);
  if (spec.type != Value(EvaluatorSection::kType)) {
    evaluators_.push_back(spec);
    return;
  }
  const auto held = read_params<EvaluatorSection>(spec.params, EvaluatorSection::kType);
  if (spec.params.contains("host_evaluator")) {
    evaluators_.push_back(
        ClassSpec::flat(held.host.is_null() ? spec.params["host_evaluator"] : held.host, "HostEvaluator"));
  }
}

void Evaluation::check(const Setup& setup) const {
  for (const ClassSpec& spec : evaluators_)
    static_cast<void>(setup.context().factory.create<Evaluator>(spec, setup.context()));
}

void Evaluation::run(Turns& turns, const TrialRecord& trial, const Handover& model) const {
  const auto is_test = [](const auto& score) { return score.first.starts_with("test_"); };
  if (evaluators_.empty() || std::ranges::any_of(trial.scores, is_test)) return;
  Recipe recipe = turns.recipe(trial);
  recipe.description = model.description;
  recipe.weights = model.weights;
  recipe.fresh_prefixes.clear();
  Value scores = Value::Map{};
  for (const ClassSpec& spec : evaluators_) {
    JobRequest job = turns.request("Evaluate", trial.id, recipe, "host_evaluator");
    job.input.set("type", spec.type).set("params", spec.params);
    const Value result = turns.run().workers.call(job);
    for (const auto& [name, score] : result.as_map()) scores.set("test_" + name, score);
  }
  turns.run().journal.append(turns.run().event("scores", {{"trial", trial.id}, {"scores", scores}}));
}

}  // namespace vega::steps
