// Training a search's winner once more, with the rows that validated it.

#include <algorithm>

#include "pipesteps/support/seen_samples.hpp"
#include "pipesteps/training/training_step.hpp"

namespace vega::steps {
namespace {

class RefitStep final : public TrainingStep {
 public:
  struct Params {
    void describe(Schema& /*s*/) {}
  };

  RefitStep(const Params& /*params*/, const StepContext& step) : TrainingStep(checked_params(step), step) {}

 private:
  static TrainingStep::Params checked_params(const StepContext& step) {
    refuse_sections(step, {"dataset", "model", "trainer"},
                    "a refit takes this from its search; to change it, use a TrainPipeStep");
    if (step.earlier.empty() || step.config[step.earlier.back().step]["search_space"].is_null()) {
      throw ParameterError("", "the step before it must be a search");
    }
    return {};
  }

  [[nodiscard]] const std::string& search() const { return step().earlier.back().step; }

  [[nodiscard]] Recipe transform(const Input& input) const override {
    const Value& searched = step().config[search()];
    if (input.origin_step != search() || !searched["model"]["pretrained_model_file"].is_null()) {
      throw InputError(
          step().section("pipe_step").origin(),
          "a refit starts from fresh weights, and the trials of '{}' did not; use a TrainPipeStep", search());
    }
    Recipe recipe = input.recipe;
    recipe.forget_weights();
    recipe.trainer = searched["trainer"];
    recipe = with_settings(std::move(recipe), input.recipe.hyperparameters, step().factory);
    recipe.trainer.erase("hps_file").erase("hps_folder");
    recipe.dataset = with_all_samples(recipe.dataset);
    return recipe;
  }

  /// Nothing is left to validate on, so the search says how long to train. A schedule that is fitted to half
  /// as many epochs again as the winner's best gets about as far, and ends at a low rate.
  Recipe prepare(StepRun& run, const Input& input) const override {
    const auto& trials = run.journal.state().steps.at(search()).trials;
    const TrialRecord& winner = trials.at(input.id);
    const int best = winner.epochs[winner.best].epoch;
    const bool none_went_further =
        std::ranges::all_of(trials, [&](const auto& trial) { return trial.second.epoch <= best; });
    Recipe recipe = transform(input);
    recipe.trainer.set("epochs",
                       none_went_further ? winner.horizon : std::min(best + (best / 2), winner.horizon));
    return recipe;
  }
};

}  // namespace

void register_refit_step(Registry& registry) {
  registry.add<PipeStep, RefitStep>("RefitPipeStep",
                                    "Trains the winner of a search anew, on all training data.");
}

}  // namespace vega::steps
