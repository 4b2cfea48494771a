#include "pipesteps/search/search_step.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "pipesteps/search/search_run.hpp"
#include "pipesteps/search/winners.hpp"
#include "pipesteps/support/checkpoints.hpp"
#include "pipesteps/support/publish.hpp"
#include "vega/log.hpp"

namespace vega::steps {
namespace {

/// The parameters of search algorithms that may be raised to extend a search.
constexpr std::array kBudgets = {"policy.total_epochs",   "policy.num_sample",  "policy.num_samples",
                                 "policy.num_generation", "policy.total_rungs", "policy.repeat_times",
                                 "num_samples",           "range.max_sample"};

std::string describe_totals(const StepState& step) {
  std::map<std::string, int> statuses;
  std::map<std::string, int> sources;
  std::int64_t epochs = 0;
  for (const auto& [id, trial] : step.trials) {
    ++statuses[trial.status_name()];
    if (!trial.source.empty()) ++sources[trial.source];
    epochs += trial.epoch - trial.inherited;
  }
  const auto listed = [](const std::map<std::string, int>& counts) {
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, name));
    return fmt::format("{}", fmt::join(parts, ", "));
  };
  return fmt::format("{} trials ({}) in {} epochs{}", step.trials.size(), listed(statuses), epochs,
                     sources.empty() ? "" : "; proposals: " + listed(sources));
}

class SearchStep final : public PipeStep {
 public:
  struct Params {
    InputParams inputs;
    StragglerParams stragglers;
    void describe(Schema& s) {
      inputs.describe(s);
      stragglers.describe(s);
    }
  };

  SearchStep(const Params& params, const StepContext& step)
      : step_(step),
        stragglers_(params.stragglers),
        search_(step, find_inputs(step, params.inputs).front()),
        evaluation_(step.section("evaluator")) {}

  [[nodiscard]] StepPlan plan() const override {
    const SearchPlan searched = search_.algorithm().plan();
    StepPlan plan{.trials = searched.trials,
                  .epochs = searched.total_epochs,
                  .objectives = search_.objectives(),
                  .searches = true,
                  .identity = identity_of(step_)};
    search_.for_each_probe([&](const Setup& setup) {
      evaluation_.check(setup);
      if (search_.quota().has_bounds() && setup.context().graph == nullptr) {
        throw InputError(step_.settings.quota.origin(), "the step '{}' has no model to hold to a quota",
                         step_.name);
      }
      if (!setup.recipe().weights.empty()) static_cast<void>(setup.starting_weights());
      if (plan.models.empty()) plan.models = {setup.handover(0, search_.input().origin_step)};
      const Value& dataset = setup.recipe().dataset;
      const auto is_like = [&](const Value& other) { return other["type"] == dataset["type"]; };
      if (!dataset.is_null() && std::ranges::none_of(plan.datasets, is_like))
        plan.datasets.push_back(dataset);
    });
    if (!step_.section("search_algorithm").is_map())
      plan.identity.set("search_algorithm", Value::Map{{"type", search_.algorithm_spec().type}});
    plan.identity.set_path("general.quota", step_.settings.quota)
        .erase_path("pipe_step.quorum")
        .erase_path("pipe_step.patience");
    if (!search_.uses_trainer_epochs()) plan.identity.erase_path("trainer.epochs");
    for (const char* key : kBudgets) plan.budget_keys.push_back(std::string("search_algorithm.") + key);

    std::vector<std::string> goals;
    goals.reserve(plan.objectives.size());
    for (const auto& [name, maximize] : plan.objectives)
      goals.push_back((maximize ? "the highest " : "the lowest ") + name);
    plan.details = {fmt::format("{} over {} hyperparameters, for {}; up to {} epochs a trial",
                                search_.algorithm_spec().type, search_.space().keys().size(),
                                fmt::join(goals, " and "), searched.max_epochs)};
    plan.details.insert(plan.details.end(), searched.details.begin(), searched.details.end());
    return plan;
  }

  StepResult run(StepRun& run) override {
    const int threads =
        step_.settings.threads.value_or(std::max(1, step_.settings.cores / step_.settings.workers));
    log::info("{}: model from {}; workers: {}, intra-op threads for each: {}, inter-op: 1", step_.name,
              search_.input().source, step_.settings.workers, threads);
    SearchRun searching(step_, run, search_, stragglers_);
    const bool cut_short = !searching.run();
    const StepState& state = run.state();
    log::info("{}: {}", step_.name, describe_totals(state));

    const std::vector<const TrialRecord*> chosen = winners(state, ranked(state));
    if (chosen.empty()) {
      throw_if_nothing_fits(state);
      throw_no_result(searching.turns());
    }
    for (const TrialRecord* trial : chosen) {
      const EpochRecord& best = trial->epochs[trial->best];
      log::info("{}: winner: trial {}, at epoch {} of its {}: {}, with {}", step_.name, trial->id, best.epoch,
                trial->epoch, describe_scores(state, *trial, best), describe_sample(trial->sample));
    }
    const auto origin_step = [&](TrialId /*trial*/) { return search_.input().origin_step; };
    StepResult result{publish(searching.turns(), chosen, evaluation_, origin_step), cut_short};
    for (const auto& [id, trial] : state.trials) {
      if (!step_.settings.clean_worker_dir) break;
      thin_checkpoints(step_.task.trial(step_.name, id), trial,
                       std::ranges::count(chosen, &trial) > 0 ? Keep::best_and_last : Keep::none);
    }
    return result;
  }

 private:
  void throw_if_nothing_fits(const StepState& state) const {
    const TrialRecord* nearest = nullptr;
    const auto distance = [&](const TrialRecord& trial) {
      return search_.quota().check(trial.costs).distance;
    };
    for (const auto& [id, trial] : state.trials) {
      if (trial.status != TrialStatus::rejected) return;
      if (distance(trial) > 0 && (nearest == nullptr || distance(trial) < distance(*nearest)))
        nearest = &trial;
    }
    if (nearest == nullptr) return;
    throw std::runtime_error(
        fmt::format("{}: none of {} candidates meets general.quota. The nearest was {}, where {}", step_.name,
                    state.trials.size(), nearest->sample, nearest->cause));
  }

  const StepContext& step_;
  StragglerParams stragglers_;
  Search search_;
  Evaluation evaluation_;
};

}  // namespace

void register_search_step(Registry& registry) {
  registry.add<PipeStep, SearchStep>("SearchPipeStep",
                                     "Searches hyperparameters and architectures, and hands on the winners.");
}

}  // namespace vega::steps
