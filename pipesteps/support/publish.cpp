#include "pipesteps/support/publish.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "pipesteps/support/model_files.hpp"
#include "pipesteps/support/tables.hpp"
#include "vega/exporter.hpp"
#include "vega/files.hpp"

namespace vega::steps {
namespace {

namespace fs = std::filesystem;

/// Those of an earlier end of the step, which has since been given more to do.
void remove_model_files(const fs::path& folder) {
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    const std::string name = file.filename();
    for (const char* stem : {"desc_", "hps_", "performance_", "model_"}) {
      if (name.starts_with(stem)) fs::remove(file);
    }
  }
}

Handover write_weights(Turns& turns, const TrialRecord& trial, const fs::path& folder,
                       const std::string& origin_step) {
  const ClassFactory& factory = turns.step().factory;
  const Setup setup(factory, turns.recipe(trial));
  Handover model = setup.handover(trial.id, origin_step);
  model.planned_shapes.clear();
  const Graph* graph = setup.context().graph;
  if (graph == nullptr) return model;

  const fs::path checkpoint = turns.checkpoint(trial, trial.epochs[trial.best]);
  const Model best{*graph, select_weights(*graph, read_safetensors(checkpoint).tensors, checkpoint)};
  model.weights = model_file(folder, "model", trial.id, ".safetensors");
  write_safetensors(model.weights, {best.weights, {{"format", "pt"}}});
  const auto pth = factory.create<Exporter>({"Pth", {}});
  pth->write(best, model_file(folder, "model", trial.id, pth->extension()));
  return model;
}

void write_trial_files(const Turns& turns) {
  const StepContext& step = turns.step();
  const StepState& state = turns.run().state();
  write_file(step.task.output() / step.name / "trials.csv", trials_csv(state));
  for (const auto& [id, trial] : state.trials) {
    if (trial.epochs.empty()) continue;
    const Recipe recipe = turns.recipe(trial);
    write_model_files(step.task.trial(step.name, id), {id, recipe.description, recipe.hyperparameters},
                      state.performance(trial));
  }
}

}  // namespace

std::vector<Handover> publish(Turns& turns, const std::vector<const TrialRecord*>& chosen,
                              const Evaluation& evaluation,
                              const std::function<std::string(TrialId)>& origin_step) {
  const StepState& state = turns.run().state();
  const fs::path folder = turns.step().task.output() / turns.step().name;
  remove_model_files(folder);
  std::vector<Handover> models;
  for (const TrialRecord* trial : chosen) {
    const Handover& model = models.emplace_back(write_weights(turns, *trial, folder, origin_step(trial->id)));
    evaluation.run(turns, *trial, model);
    write_model_files(folder, model, state.performance(*trial));
  }
  write_file(folder / "output.csv", output_csv(state, models));
  write_trial_files(turns);
  return models;
}

void throw_no_result(const Turns& turns) {
  write_trial_files(turns);
  const std::string& name = turns.step().name;
  const auto& trials = turns.run().state().trials;
  for (const auto& [id, trial] : trials) {
    if (trial.status != TrialStatus::failed) continue;
    throw std::runtime_error(
        fmt::format("{}: every trial failed; the first cause, in trial {}: {}", name, id, trial.cause));
  }
  throw std::runtime_error(fmt::format("{}: no trial has a result{}", name,
                                       trials.empty() ? "" : ": " + trials.rbegin()->second.cause));
}

std::string describe_scores(const StepState& step, const TrialRecord& trial, const EpochRecord& epoch) {
  std::vector<std::string> parts;
  for (const Objective& objective : step.objectives) {
    if (const auto value = trial.value(objective.name, epoch))
      parts.push_back(fmt::format("{} {:#.4g}", objective.name, *value));
  }
  if (step.objectives.empty()) {
    for (const auto& [name, value] : epoch.metrics) parts.push_back(fmt::format("{} {:#.4g}", name, value));
  }
  return parts.empty() ? "not validated" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_sample(const Value& sample) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : sample.as_map()) {
    const bool real = value.is_number() && !value.is_int();
    parts.push_back(real ? fmt::format("{} {:.4g}", key, value.as_double())
                         : fmt::format("{} {}", key, value));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace vega::steps
