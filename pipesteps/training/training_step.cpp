#include "pipesteps/training/training_step.hpp"

#include <algorithm>

#include "pipesteps/support/publish.hpp"
#include "pipesteps/support/time_limit.hpp"
#include "vega/log.hpp"

namespace vega::steps {
namespace {

constexpr int kMostRanks = 1024;

int all_ranks(const Settings& settings) {
  return settings.hosts * (settings.gpus > 0 ? settings.gpus : settings.cores);
}

/// Vega's data-parallel steps, which use all that the machines have.
class DataParallelStep final : public TrainingStep {
 public:
  DataParallelStep(const Params& params, const StepContext& step)
      : TrainingStep({params.inputs, params.ranks.value_or(all_ranks(step.settings))}, step) {}
};

class BenchmarkStep final : public TrainingStep {
 public:
  using Params = InputParams;
  BenchmarkStep(const Params& params, const StepContext& step) : TrainingStep({params}, step) {
    if (!evaluation().evaluator()) throw ParameterError("", "this step needs an 'evaluator' section");
  }

 private:
  [[nodiscard]] Recipe transform(const Input& input) const override {
    if (input.recipe.weights.empty()) {
      throw InputError(step().section("pipe_step").origin(),
                       "there are no weights to score; give model.pretrained_model_file");
    }
    Recipe recipe = input.recipe;
    recipe.trainer.set("epochs", 0);
    return recipe;
  }
};

void log_epochs(const StepRun& run, std::span<const TrialChange> changes) {
  for (const TrialChange& change : changes) {
    if (change.kind != TrialChange::Kind::epoch) continue;
    const TrialRecord& trial = run.state().trials.at(change.trial);
    const EpochRecord& epoch = trial.epochs[change.number];
    log::debug("{}: model {}, epoch {}/{}: {}", run.name, trial.id, epoch.epoch, trial.granted,
               describe_scores(run.state(), trial, epoch));
  }
}

}  // namespace

void TrainingStep::Params::describe(Schema& s) {
  inputs.describe(s);
  s.field("ranks", ranks, "Processes that train one model, each on a batch of its own.")
      .at_least(1)
      .at_most(kMostRanks);
}

TrainingStep::TrainingStep(const Params& params, const StepContext& step)
    : step_(step),
      ranks_(params.ranks.value_or(1)),
      inputs_(find_inputs(step, params.inputs)),
      evaluation_(step.section("evaluator")) {
  refuse_sections(step, {"search_space", "search_algorithm"}, "only a SearchPipeStep reads this section");
}

StepPlan TrainingStep::plan() const {
  StepPlan plan{.trials = inputs_.size(),
                .epochs = 0,
                .identity = identity_of(step_),
                .budget_keys = {"trainer.epochs"}};
  plan.identity.set_path("pipe_step.ranks", ranks_);
  for (const Input& input : inputs_) {
    const Setup setup(step_.factory, transform(input));
    static_cast<void>(setup.starting_weights());
    evaluation_.check(setup);
    const TrainerTraits traits = setup.trainer().traits();
    *plan.epochs += traits.epochs;
    if (traits.best_by) plan.objectives = {*traits.best_by};
    plan.models.push_back(setup.handover(input.id, input.origin_step));
  }
  const Input& first = inputs_.front();
  if (const Value& own = step_.section("dataset"); !own.is_null()) plan.datasets = {first.recipe.dataset};
  plan.details = {fmt::format("model from {}, with {} weights; {} rank{}", first.source,
                              transform(first).weights.empty() ? "fresh" : "trained", ranks_,
                              ranks_ == 1 ? "" : "s")};
  return plan;
}

void TrainingStep::grant(StepRun& run, const Input& input, const Recipe& recipe) const {
  const Setup setup(step_.factory, recipe);
  const int epochs = setup.trainer().traits().epochs;
  const auto begun = run.state().trials.find(input.id);
  if (begun == run.state().trials.end()) {
    run.journal.append(run.event("trial", {{"trial", input.id},
                                           {"sample", recipe.hyperparameters},
                                           {"epochs", epochs},
                                           {"horizon", epochs},
                                           {"costs", to_value(setup.costs())}}));
  } else if (begun->second.epoch < epochs || begun->second.epochs.empty()) {
    run.journal.append(run.event("promote", {{"trial", input.id}, {"epochs", epochs}, {"horizon", epochs}}));
  }
  const Value& chosen = recipe.hyperparameters;
  log::info("{}: model {} from {}, with {} weights{}", step_.name, input.id, input.source,
            recipe.weights.empty() ? "fresh" : "trained",
            chosen.as_map().empty() ? "" : " and " + describe_sample(chosen));
}

bool TrainingStep::train(Turns& turns) const {
  StepRun& run = turns.run();
  TimeLimit limit(step_.settings, run);
  std::int64_t epochs = 0;
  for (const auto& [id, trial] : run.state().trials) epochs += trial.granted - trial.epoch;
  const auto& history = run.state().history;
  for (std::size_t logged = history.size(); !turns.idle(); logged = history.size()) {
    turns.launch(false);
    const std::vector<const TrialRecord*> trained = ranked(run.state());
    if (!trained.empty()) limit.expect_model_like(*trained.front(), turns);
    if (!turns.wait(trained.empty() ? limit.last() : limit.for_training(epochs))) {
      turns.cancel_all("general.time_limit was reached");
      log::warn("{}: general.time_limit cut the training short; its best epoch so far is kept", step_.name);
      return false;
    }
    log_epochs(run, std::span(history).subspan(logged));
  }
  return true;
}

StepResult TrainingStep::run(StepRun& run) {
  std::map<TrialId, Recipe> recipes;
  for (const Input& input : inputs_) grant(run, input, recipes[input.id] = prepare(run, input));
  const int room = step_.settings.parallel_fully_train ? step_.settings.workers / ranks_ : 1;
  Turns turns(step_, run,
              {.recipe = [&](const TrialRecord& trial) { return recipes.at(trial.id); },
               .concurrency = std::clamp<int>(room, 1, inputs_.size()),
               .ranks = ranks_});
  for (const Input& input : inputs_) before_training(turns, input);
  const bool cut_short = !train(turns);

  const std::vector<const TrialRecord*> trained = ranked(run.state());
  if (trained.empty() && cut_short && !step_.earlier.empty()) {
    log::warn("{}: there was no time for one epoch, so the models of {} stand", step_.name,
              step_.earlier.back().step);
    return {step_.earlier.back().models, true};
  }
  if (trained.empty()) throw_no_result(turns);
  const auto origin_step = [&](TrialId id) {
    return std::ranges::find(inputs_, id, &Input::id)->origin_step;
  };
  return {publish(turns, trained, evaluation_, origin_step), cut_short};
}

void register_training_steps(Registry& registry) {
  register_refit_step(registry);
  registry.add<PipeStep, TrainingStep>("TrainPipeStep", "Trains models to the end.");
  registry.add<PipeStep, DataParallelStep>(
      "HorovodTrainStep", "Trains on one rank for each GPU, or else for each core.", {"HcclTrainStep"});
  registry.add<PipeStep, BenchmarkStep>("BenchmarkPipeStep", "Scores trained models without changing them.");
}

}  // namespace vega::steps
