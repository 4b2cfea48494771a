#include <algorithm>

#include "pipesteps/pruning/plugin.hpp"
#include "pipesteps/pruning/target.hpp"
#include "pipesteps/support/checkpoints.hpp"
#include "pipesteps/training/training_step.hpp"
#include "vega/exporter.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"
#include "vega/process.hpp"
#include "vega/pruning.hpp"

namespace vega::pruning {
namespace {

namespace fs = std::filesystem;
using steps::Input;
using steps::Recipe;
using steps::Setup;

constexpr int kRecordVersion = 1;

/// Cuts channels out of its input models, refits them, and then fine-tunes them.
class PruneStep final : public steps::TrainingStep {
 public:
  struct Params {
    TrainingStep::Params training;
    Target target;

    void describe(Schema& s) {
      target.describe(s);
      training.describe(s);
    }
  };

  PruneStep(const Params& params, const StepContext& step)
      : TrainingStep(params.training, step), target_(params.target) {
    const std::vector<std::string>& command = target_.latency_command;
    if (!command.empty() && !target_.max_latency_ms)
      throw ParameterError("latency_command", "this needs max_latency_ms beside it");
    if (!command.empty() && !find_program(command.front())) {
      throw ParameterError(
          "latency_command", "cannot find the program '{}'{}", command.front(),
          command.size() > 1 ? "" : "; no shell reads this, so list its arguments one by one");
    }
    if (!target_.max_latency_ms) return;
    if (step.factory.find(Exporter::kKind, "Onnx") == nullptr)
      throw ParameterError("max_latency_ms", "this needs ONNX, which vega was built without");
    if (command.empty() && step.factory.find("backend", "OnnxRuntime") == nullptr)
      throw ParameterError("max_latency_ms", "vega was built without ONNX Runtime; give a latency_command");
  }

  [[nodiscard]] StepPlan plan() const override {
    StepPlan plan = TrainingStep::plan();
    if (target_.most_flops() < 1)
      plan.details.push_back(
          fmt::format("keeps at most {:g}% of the multiply-accumulates", 100 * target_.most_flops()));
    if (target_.max_latency_ms)
      plan.details.push_back(
          fmt::format("prunes until one sample takes at most {:g} ms", *target_.max_latency_ms));
    return plan;
  }

 private:
  [[nodiscard]] fs::path folder_of(const Input& input) const {
    return step().task.trial(step().name, input.id);
  }

  /// The real widths depend on data, so an even cut stands in for them.
  [[nodiscard]] Recipe transform(const Input& input) const override {
    const Value& section = step().section("pipe_step");
    const Setup setup(step().factory, input.recipe);
    if (setup.context().graph == nullptr || input.recipe.weights.empty()) {
      throw InputError(section.origin(),
                       "there is no trained model to prune; put a step that trains one first, or give "
                       "model.pretrained_model_file");
    }
    static_cast<void>(setup.starting_weights());
    const Graph& whole = *setup.context().graph;
    if (const std::string obstacles = list_obstacles(whole, map_channels(whole)); !obstacles.empty())
      log::warn_once(section.origin(), obstacles);
    Graph graph;
    try {
      graph = prune(whole, {target_.most_flops(), target_.round_to});
    } catch (const InputError& error) {
      throw InputError((section.contains("keep_flops") ? section["keep_flops"] : section).origin(), "{}",
                       error.what());
    }
    Recipe recipe = student(input, describe(graph));
    recipe.planned_shapes = steps::weight_shapes(graph);
    return recipe;
  }

  [[nodiscard]] Recipe student(const Input& input, const Value& description) const {
    Recipe recipe = input.recipe;
    recipe.forget_weights();
    recipe.fresh_prefixes.clear();
    recipe.description = description;
    recipe.weights = folder_of(input) / kPrunedFile;

    const bool distils = recipe.trainer_class(step().factory).declares("teacher.model_desc");
    const Value& teacher = recipe.trainer["teacher"];
    // A model with a fresh head has nothing to teach.
    if (distils && !teacher.contains("model_desc") && teacher["share"] != Value(0) &&
        input.recipe.fresh_prefixes.empty()) {
      recipe.trainer
          .set_path("teacher.model_desc", describe(*Setup(step().factory, input.recipe).context().graph))
          .set_path("teacher.weights", (folder_of(input) / kUnprunedFile).string());
    }
    return recipe;
  }

  /// What an earlier run of this step has recorded, or null.
  [[nodiscard]] Value read_record(const Input& input) const {
    try {
      Value record = parse_json(read_file(folder_of(input) / kRecordFile));
      return record["version"] == Value(kRecordVersion) ? record : Value();
    } catch (const InputError&) {
      return {};
    }
  }

  Recipe prepare(StepRun& run, const Input& input) const override {
    const fs::path folder = folder_of(input);
    Value record = run.state().trials.contains(input.id) ? read_record(input) : Value();
    const auto is_intact = [&](std::string_view file) {
      return steps::is_intact(folder / file, record[file].as_string());
    };
    if (!record.is_null() && is_intact(kPrunedFile) && is_intact(kUnprunedFile))
      return student(input, record["model_desc"]);

    JobRequest job = steps::request_about(step(), "Prune", input.id, input.recipe, "worker");
    // Timings vary, so a model that is made again takes the size that was found before.
    job.input.set("target", target_.to_value())
        .set("folder", folder.string())
        .set("scores", record["scores"]);
    record = run.workers.call(job).set("version", kRecordVersion);
    for (const std::string_view file : {kPrunedFile, kUnprunedFile})
      record.set(file, file_checksum(folder / file));
    write_file(folder / kRecordFile, to_json(record, 2) + "\n");
    log::info("{}: model {} was pruned and refitted on {} samples in {:.1f} s; whole blocks removed: {}",
              step().name, input.id, record["samples"], record["seconds"].as_double(),
              record["removed_blocks"]);
    return student(input, record["model_desc"]);
  }

  void before_training(steps::Turns& turns, const Input& input) const override {
    StepRun& run = turns.run();
    const TrialRecord& trial = run.state().trials.at(input.id);
    if (trial.scores.contains("unpruned_flops")) return;
    Metrics scores = to_metrics(read_record(input)["scores"]);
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
    if (target_.max_latency_ms) {
      log::info("{}: one sample took {:.3g} ms, and takes {:.3g} ms", step().name,
                scores.at("unpruned_latency_ms"), scores.at("latency_ms"));
    }
    for (const auto& [name, maximize] : run.state().objectives) {
      if (!scores.contains("untuned_" + name)) continue;
      log::info("{}: {} was {:#.4g}, and is {:#.4g} before fine-tuning", step().name, name,
                scores.at("unpruned_" + name), scores.at("untuned_" + name));
    }
  }

  Target target_;
};

}  // namespace

void register_step(Registry& registry) {
  registry.add<PipeStep, PruneStep>(
      "PrunePipeStep",
      "Cuts channels out of trained models, refits them, and fine-tunes them for trainer.epochs.");
}

}  // namespace vega::pruning
