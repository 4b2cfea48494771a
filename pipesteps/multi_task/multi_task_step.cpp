// Several models, each with its own data, train in turn and share the weights that have the same names.

#include <algorithm>

#include "pipesteps/support/inputs.hpp"
#include "pipesteps/support/model_files.hpp"
#include "pipesteps/support/publish.hpp"
#include "pipesteps/support/time_limit.hpp"
#include "vega/callback.hpp"
#include "vega/log.hpp"

namespace vega::steps {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCallback = "SharedWeights";

/// What a task takes over from the others before the epoch that follows `epochs_done`.
fs::path shared_file(const fs::path& trial_folder, int epochs_done) {
  return trial_folder / fmt::format("shared_{}.safetensors", epochs_done);
}

class SharedWeights final : public Callback {
 public:
  struct Params {
    int every = 1;
    void describe(Schema& s) { s.field("every", every, "The epochs of a turn.").at_least(1); }
  };
  explicit SharedWeights(Params params) : every_(params.every) {}

  [[nodiscard]] int priority() const override { return 0; }

  void before_epoch(TrainingState& state) override {
    if (state.progress.epoch % every_ != 0) return;
    const WeightLayout layout(state.graph);
    Weights weights = read_safetensors(shared_file(state.trial.folder, state.progress.epoch)).tensors;
    weights.merge(layout.unpack(state.plan));
    layout.pack(weights, state.plan);
  }

 private:
  int every_;
};

/// A task is the trial whose id is its position.
struct Task {
  std::string name;
  Recipe recipe;
  int epochs_per_turn = 1;
  /// With the shapes of its weights.
  Handover planned;
  Metrics costs;
  Value identity;

  [[nodiscard]] bool has(const std::string& weight, const Shape& shape) const {
    const auto found = planned.planned_shapes.find(weight);
    return found != planned.planned_shapes.end() && found->second == shape;
  }
};

class MultiTaskStep final : public PipeStep {
 public:
  struct Params {
    std::vector<std::string> tasks;
    int rounds = 1;

    void describe(Schema& s) {
      s.field("tasks", tasks, "Sections of this step, each with a model, a dataset and a trainer.")
          .required();
      s.field("multi_task_epochs", rounds, "Rounds, in each of which every task has a turn.")
          .at_least(1)
          .at_most(10'000);
      s.ignored({"alias"});
    }
  };

  MultiTaskStep(const Params& params, const StepContext& step)
      : step_(step), rounds_(params.rounds), evaluation_(step.section("evaluator")) {
    for (const auto& [key, section] : step.config[step.name].as_map()) {
      if (key == "pipe_step" || key == "evaluator" || std::ranges::count(params.tasks, key) > 0) continue;
      throw InputError(section.origin(), "in a MultiTaskPipeStep, this belongs under each task");
    }
    if (params.tasks.empty()) throw ParameterError("tasks", "no task is listed");
    for (const std::string& name : params.tasks) {
      if (name.empty() || name.find('/') != std::string::npos ||
          name.find_first_not_of("0123456789") == std::string::npos ||
          std::ranges::count(params.tasks, name) > 1 || !step.section(name).is_map())
        throw ParameterError("tasks", "'{}' must name a section of this step, once, and be no number or path",
                             name);
      add_task(name);
    }
  }

  [[nodiscard]] StepPlan plan() const override {
    StepPlan plan{.trials = tasks_.size(), .epochs = 0, .budget_keys = {"pipe_step.multi_task_epochs"}};
    plan.identity = step_.config[step_.name];
    for (const Task& task : tasks_) {
      *plan.epochs += std::int64_t{rounds_} * task.epochs_per_turn;
      plan.identity.set(task.name, task.identity);
      plan.models.push_back(task.planned);
      plan.datasets.push_back(task.recipe.dataset);
      const auto is_shared = [&](const auto& weight) {
        return std::ranges::any_of(tasks_, [&](const Task& other) {
          return &other != &task && other.has(weight.first, weight.second);
        });
      };
      plan.details.push_back(fmt::format("{} shares {} of its {} tensors", task.name,
                                         std::ranges::count_if(task.planned.planned_shapes, is_shared),
                                         task.planned.planned_shapes.size()));
    }
    return plan;
  }

  StepResult run(StepRun& run) override {
    Turns turns(step_, run, {.recipe = [&](const TrialRecord& trial) { return tasks_.at(trial.id).recipe; }});
    const bool cut_short = !train(turns);
    const std::vector<const TrialRecord*> trained = ranked(run.state());
    if (trained.empty()) throw_no_result(turns);
    const std::vector<Handover> models =
        publish(turns, trained, evaluation_, [&](TrialId) { return step_.name; });
    for (const Handover& model : models) add_names(model.id);
    return {models, cut_short};
  }

 private:
  void add_task(const std::string& name) {
    const Value& section = step_.section(name);
    const std::vector<std::string> parts{"model", "dataset", "trainer"};
    for (const auto& [key, part] : section.as_map()) {
      if (std::ranges::count(parts, key) == 0)
        throw InputError(part.origin(), "a task has no such section{}", suggest(key, parts));
    }
    static_cast<void>(section.required("dataset"));
    const Value config = Value().set(step_.name, section);
    const StepContext alone{step_.factory, step_.settings, step_.task,    config,
                            step_.name,    step_.earlier,  step_.checking};
    Task task{name, find_inputs(alone, {}).front().recipe};
    task.recipe.trainer.erase("multi_task");
    const Setup setup(step_.factory, task.recipe);
    static_cast<void>(setup.starting_weights());
    evaluation_.check(setup);
    task.epochs_per_turn = setup.trainer().traits().epochs;
    if (task.epochs_per_turn < 1)
      throw InputError(section.origin(), "a task trains for at least one epoch in a turn");
    task.planned = setup.handover(std::ssize(tasks_), step_.name);
    task.costs = setup.costs();
    task.identity = identity_of(alone);

    Value callbacks = task.recipe.trainer["callbacks"];
    if (!callbacks.is_null()) callbacks = Codec<std::vector<Value>>::read(callbacks);
    task.recipe.trainer.set(
        "callbacks", callbacks.push_back(Value::Map{{"type", kCallback}, {"every", task.epochs_per_turn}}));
    tasks_.push_back(std::move(task));
  }

  /// False if the time limit cut it short.
  bool train(Turns& turns) const {
    const auto& trials = turns.run().state().trials;
    const Clock::time_point deadline = TimeLimit(step_.settings, turns.run()).for_training(*plan().epochs);
    for (int round = 1; round <= rounds_; ++round) {
      for (TrialId id = 0; id < std::ssize(tasks_); ++id) {
        const int target = round * tasks_[id].epochs_per_turn;
        if (trials.contains(id) && trials.at(id).epoch >= target) continue;
        if (turns.idle()) grant(turns, id, target);
        while (!turns.idle()) {
          turns.launch(false);
          if (turns.wait(deadline)) continue;
          turns.cancel_all("general.time_limit was reached");
          return false;
        }
        if (trials.at(id).epoch < target)
          throw std::runtime_error(
              fmt::format("{}: the task {} failed: {}", step_.name, tasks_[id].name, trials.at(id).cause));
        log::info("{}: round {}/{}, {}: {}", step_.name, round, rounds_, tasks_[id].name,
                  to_value(trials.at(id).epochs.back().metrics));
      }
    }
    return true;
  }

  void grant(Turns& turns, TrialId id, int target) const {
    StepRun& run = turns.run();
    const Task& task = tasks_[id];
    const fs::path folder = step_.task.trial(step_.name, id);
    write_safetensors(shared_file(folder, target - task.epochs_per_turn), {latest_of_others(turns, id), {}});
    // The files of the last turns stay, in case a damaged checkpoint has to be trained again.
    fs::remove(shared_file(folder, target - (4 * task.epochs_per_turn)));
    const bool begun = run.state().trials.contains(id);
    Value event = run.event(begun ? "promote" : "trial",
                            {{"trial", id}, {"epochs", target}, {"horizon", rounds_ * task.epochs_per_turn}});
    run.journal.append(
        begun ? event
              : event.set("sample", Value::Map{{"task", task.name}}).set("costs", to_value(task.costs)));
    turns.enqueue(id);
  }

  /// Of each of a task's weights that others have too, the one that was trained last.
  [[nodiscard]] Weights latest_of_others(Turns& turns, TrialId id) const {
    const auto& trials = turns.run().state().trials;
    Weights shared;
    for (TrialId back = 1; back < std::ssize(tasks_); ++back) {
      const auto other = trials.find((id + std::ssize(tasks_) - back) % std::ssize(tasks_));
      if (other == trials.end()) continue;
      Weights weights =
          read_safetensors(turns.checkpoint(other->second, other->second.epochs.back())).tensors;
      std::erase_if(weights,
                    [&](const auto& weight) { return !tasks_[id].has(weight.first, weight.second.shape); });
      shared.merge(weights);
    }
    return shared;
  }

  /// Vega names a task's files after it. Later steps find them by their ids.
  void add_names(TrialId id) const {
    const fs::path folder = step_.task.output() / step_.name;
    for (const auto& [stem, ending] : {std::pair("desc", ".json"),
                                       {"performance", ".json"},
                                       {"model", ".pth"},
                                       {"model", ".safetensors"}}) {
      fs::copy_file(model_file(folder, stem, id, ending),
                    folder / fmt::format("{}_{}{}", stem, tasks_[id].name, ending),
                    fs::copy_options::overwrite_existing);
    }
  }

  const StepContext& step_;
  int rounds_;
  Evaluation evaluation_;
  std::vector<Task> tasks_;
};

}  // namespace
}  // namespace vega::steps

VEGA_PLUGIN(registry) {
  using namespace vega::steps;
  registry.add<vega::PipeStep, MultiTaskStep>("MultiTaskPipeStep",
                                              "Trains models in turn, which share weights by name.");
  registry.add<vega::Callback, SharedWeights>(
      kCallback, "Part of MultiTaskPipeStep: takes over the other tasks' weights.");
}
