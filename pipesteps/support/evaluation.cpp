#include "pipesteps/support/evaluation.hpp"

#include <algorithm>

#include "vega/step_sections.hpp"

namespace vega::steps {

Evaluation::Evaluation(const Value& section) {
  if (section.is_null()) return;
  const ClassSpec spec = ClassSpec::flat(section, EvaluatorSection::kType);
  if (spec.type != Value(EvaluatorSection::kType)) {
    evaluator_ = spec;
    return;
  }
  const auto held = read_params<EvaluatorSection>(spec.params, EvaluatorSection::kType);
  if (spec.params.contains("host_evaluator"))
    evaluator_ =
        ClassSpec::flat(held.host.is_null() ? spec.params["host_evaluator"] : held.host, "HostEvaluator");
}

void Evaluation::check(const Setup& setup) const {
  if (evaluator_) static_cast<void>(setup.context().factory.create<Evaluator>(*evaluator_, setup.context()));
}

void Evaluation::run(Turns& turns, const TrialRecord& trial, const Handover& model) const {
  const auto is_test = [](const auto& score) { return score.first.starts_with("test_"); };
  if (!evaluator_ || std::ranges::any_of(trial.scores, is_test)) return;
  Recipe recipe = turns.recipe(trial);
  recipe.description = model.description;
  recipe.weights = model.weights;
  recipe.fresh_prefixes.clear();
  JobRequest job = turns.request("Evaluate", trial.id, recipe, "host_evaluator");
  job.input.set("type", evaluator_->type).set("params", evaluator_->params);
  const Value result = turns.run().workers.call(job);
  Value scores = Value::Map{};
  for (const auto& [name, score] : result.as_map()) scores.set("test_" + name, score);
  turns.run().journal.append(turns.run().event("scores", {{"trial", trial.id}, {"scores", scores}}));
}

}  // namespace vega::steps
