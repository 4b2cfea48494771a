#include "pipesteps/training/training_step.hpp"
#include "vega/log.hpp"
#include "vega/model.hpp"
#include "vega/pruning.hpp"

namespace vega::steps {
namespace {

/// Cuts channels out of its input models, and then fine-tunes them.
class PruneStep final : public TrainingStep {
 public:
  struct Params {
    TrainingStep::Params training;
    PruneOptions pruning{.keep_flops = 0.5};

    void describe(Schema& s) {
      s.field("keep_flops", pruning.keep_flops, "The fraction of the multiply-accumulates that may remain.")
          .above(0)
          .at_most(1);
      s.field("round_to", pruning.round_to, "Widths become multiples of this, where the budget allows.")
          .at_least(1);
      training.describe(s);
    }
  };

  PruneStep(const Params& params, const StepContext& step)
      : TrainingStep(params.training, step), options_(params.pruning) {}

  [[nodiscard]] StepPlan plan() const override {
    StepPlan plan = TrainingStep::plan();
    plan.details.push_back(
        fmt::format("keeps at most {:g}% of the multiply-accumulates", 100 * options_.keep_flops));
    return plan;
  }

 private:
  [[nodiscard]] Recipe transform(const Input& input) const override {
    const Value& section = step().section("pipe_step");
    const Setup setup(step().factory, input.recipe);
    if (setup.context().graph == nullptr || input.recipe.weights.empty()) {
      throw InputError(section.origin(),
                       "there is no trained model to prune; put a step that trains one first, or give "
                       "model.pretrained_model_file");
    }
    Model model{*setup.context().graph, setup.starting_weights()};
    if (!input.recipe.fresh_prefixes.empty())
      model.weights.merge(initial_weights(model.graph, Rng(input.recipe.seed)));
    try {
      model = prune(model, options_);
    } catch (const InputError& error) {
      throw InputError((section.contains("keep_flops") ? section["keep_flops"] : section).origin(), "{}",
                       error.what());
    }

    Recipe recipe = input.recipe;
    recipe.forget_weights();
    recipe.fresh_prefixes.clear();
    recipe.description = describe(model.graph);
    recipe.weights = step().task.trial(step().name, input.id) / "pruned.safetensors";
    if (step().checking) {
      for (const auto& [name, tensor] : model.weights) recipe.planned_shapes[name] = tensor.shape;
    } else {
      write_safetensors(recipe.weights, {std::move(model.weights), {}});
    }
    return recipe;
  }

  void before_training(Turns& turns, const Input& input) const override {
    StepRun& run = turns.run();
    const TrialRecord& trial = run.state().trials.at(input.id);
    if (trial.scores.contains("unpruned_flops")) return;
    Metrics scores;
    for (const auto& [name, cost] : Setup(step().factory, input.recipe).costs())
      scores["unpruned_" + name] = cost;
    for (const auto& [prefix, recipe] :
         {std::pair("unpruned_", input.recipe), {"untuned_", turns.recipe(trial)}}) {
      const Value metrics = run.workers.call(turns.request("Validate", trial.id, recipe, "worker"));
      for (const auto& [name, score] : to_metrics(metrics)) scores[prefix + name] = score;
    }
    run.journal.append(run.event("scores", {{"trial", trial.id}, {"scores", to_value(scores)}}));

    const auto kept = [&](const std::string& cost) {
      return 100 * trial.costs.at(cost) / scores.at("unpruned_" + cost);
    };
    log::info("{}: model {} keeps {:.1f}% of its multiply-accumulates and {:.1f}% of its parameters",
              step().name, trial.id, kept("flops"), kept("params"));
    for (const auto& [name, maximize] : run.state().objectives) {
      if (!scores.contains("untuned_" + name)) continue;
      log::info("{}: {} was {:#.4g}, and is {:#.4g} before fine-tuning", step().name, name,
                scores.at("unpruned_" + name), scores.at("untuned_" + name));
    }
  }

  PruneOptions options_;
};

}  // namespace

void register_prune_step(Registry& registry) {
  registry.add<PipeStep, PruneStep>(
      "PrunePipeStep", "Cuts channels out of trained models, and fine-tunes them for trainer.epochs.");
}

}  // namespace vega::steps
