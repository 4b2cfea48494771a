#include <fmt/ranges.h>

#include <ranges>

#include "pipesteps/deploy/classes.hpp"
#include "pipesteps/deploy/formats.hpp"
#include "pipesteps/deploy/trained.hpp"
#include "pipesteps/support/evaluation.hpp"
#include "pipesteps/support/model_files.hpp"
#include "pipesteps/support/publish.hpp"
#include "pipesteps/support/tables.hpp"
#include "pipesteps/support/time_limit.hpp"
#include "plugins/trainer/scorer.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"

namespace vega::deploy {
namespace {

namespace fs = std::filesystem;

class QuantizeStep final : public PipeStep {
 public:
  struct Params {
    std::int64_t samples = 512;
    double max_loss = 0.003;
    steps::InputParams inputs;

    void describe(Schema& s) {
      s.field("calibration_samples", samples, "Training samples from which the ranges of int8 are chosen.")
          .at_least(1);
      s.field("max_loss", max_loss,
              "The share of the validation score that may be lost. Layers stay in float until it holds.")
          .at_least(0);
      inputs.describe(s);
    }
  };

  QuantizeStep(Params params, const StepContext& step) : params_(std::move(params)), step_(step) {
    steps::refuse_sections(step, {"search_space", "search_algorithm"},
                           "a QuantizePipeStep does not read this section");
  }

  [[nodiscard]] StepPlan plan() const override {
    const std::vector<steps::Input> inputs = find_trained(step_, params_.inputs);
    StepPlan plan{
        .trials = inputs.size(),
        .epochs = 0,
        .details = {fmt::format("model from {}; int8 from {} samples, losing at most {:g}% of its score",
                                inputs.front().source, params_.samples, 100 * params_.max_loss)},
        .identity = steps::identity_of(step_)};
    for (const steps::Input& input : inputs) {
      const Trained trained(step_.factory, input.recipe);
      static_cast<void>(trained.weights());
      if (const std::string cause = obstacle(step_.factory, kOnnx, trained.graph()); !cause.empty())
        throw InputError(step_.section("pipe_step").origin(), "int8 needs ONNX, but {}", cause);
      steps::Evaluation(step_.section("evaluator")).check(trained.setup());
      static_cast<void>(test_section());
      plan.objectives = {
          training::Scorer(training::scoring_context(trained.setup().context()), metric()).scores().front()};
      plan.models.push_back(trained.setup().handover(input.id, input.origin_step));
    }
    if (!step_.section("dataset").is_null()) plan.datasets = {inputs.front().recipe.dataset};
    return plan;
  }

  StepResult run(StepRun& run) override {
    const fs::path folder = step_.task.output() / step_.name;
    const Clock::time_point deadline = steps::TimeLimit(step_.settings, run).last();
    StepResult result;
    std::map<TrialId, Handover> models;
    for (const steps::Input& input : find_trained(step_, params_.inputs, &run.journal.state())) {
      const Trained trained(step_.factory, input.recipe, step_.task.cache());
      Handover& model = models[input.id] = trained.setup().handover(input.id, input.origin_step);
      model.planned_shapes.clear();
      model.weights = steps::model_file(folder, "model", input.id, ".safetensors");
      const auto known = run.state().trials.find(input.id);
      const bool done = known != run.state().trials.end() && known->second.status == TrialStatus::paused;
      // Earlier steps may use up all the time, so the best model always gets one try.
      const bool late = models.size() > 1 && Clock::now() >= deadline;
      if (!done && (late || !quantize(run, input, model.weights, trained.setup().costs(), deadline))) {
        result.cut_short = true;
        break;
      }
      steps::write_model_files(folder, model, run.state().performance(run.state().trials.at(input.id)));
    }
    for (const TrialRecord* trial : ranked(run.state())) result.models.push_back(models.at(trial->id));
    if (result.models.empty()) return without_int8();
    if (result.cut_short)
      log::warn("{}: general.time_limit left time for only the first {} of the models", step_.name,
                result.models.size());
    write_file(folder / "output.csv", steps::output_csv(run.state(), result.models));
    write_file(folder / "trials.csv", steps::trials_csv(run.state()));
    return result;
  }

 private:
  [[nodiscard]] StepResult without_int8() const {
    const std::string cause = fmt::format(
        "{}: general.time_limit left no time to find the layers that must stay in float", step_.name);
    if (step_.earlier.empty()) throw std::runtime_error(cause);
    log::warn("{}, so the float models of {} stand", cause, step_.earlier.back().step);
    return {step_.earlier.back().models, true};
  }

  /// This step's `trainer.metric`, or that of the nearest step before it that has a trainer.
  [[nodiscard]] const Value& metric() const {
    const Value* trainer = &step_.section("trainer");
    for (const StepOutput& earlier : std::views::reverse(step_.earlier)) {
      if (trainer->is_null()) trainer = &step_.config[earlier.step]["trainer"];
    }
    return (trainer->is_map() ? *trainer : step_.section("pipe_step"))["metric"];
  }

  /// The parameters of the HostEvaluator, if the step has one. Another class could run only the float model.
  [[nodiscard]] std::optional<Value> test_section() const {
    const std::optional<ClassSpec> spec = steps::Evaluation(step_.section("evaluator")).evaluator();
    if (!spec) return {};
    if (spec->type != Value("HostEvaluator"))
      throw InputError(spec->type.origin(), "only a HostEvaluator can score an int8 model");
    return spec->params;
  }

  /// False if the deadline came first.
  bool quantize(StepRun& run, const steps::Input& input, const fs::path& weights, const Metrics& costs,
                Clock::time_point deadline) const {
    const Clock::time_point start = Clock::now();
    JobRequest job = steps::request_about(step_, "Quantize", input.id, input.recipe, "worker");
    job.local = true;
    job.input.set("weights", weights.string())
        .set("file", fs::path(weights).replace_extension(".onnx").string())
        .set("samples", params_.samples)
        .set("max_loss", params_.max_loss)
        .set("metric", metric());
    if (const std::optional<Value> test = test_section()) job.input.set("test", *test);
    if (step_.settings.time_limit) job.input.set("seconds", seconds_between(start, deadline));
    const Value result = run.workers.call(job);
    if (result.is_null()) return false;

    const auto record = [&](std::string_view kind, Value::Map fields) {
      fields.emplace(fields.begin(), "trial", input.id);
      run.journal.append(run.event(kind, std::move(fields)));
    };
    record("trial", {{"sample", input.recipe.hyperparameters}, {"costs", to_value(costs)}});
    record("epoch",
           {{"epoch", 0}, {"seconds", seconds_between(start, Clock::now())}, {"metrics", result["metrics"]}});
    record("scores", {{"scores", result["scores"]}});
    record("pause", {});
    report(run.state(), input.id, result);
    return true;
  }

  void report(const StepState& state, TrialId id, const Value& result) const {
    const Metrics scores = state.performance(state.trials.at(id));
    if (scores.at("int8_layers") == 0) {
      log::warn("{}: model {} stays in float, since int8 loses more than max_loss allows", step_.name, id);
      return;
    }
    log::info("{}: model {} goes from {:.0f} to {:.0f} kB, and from {:.3g} to {:.3g} ms for a sample",
              step_.name, id, scores.at("float_onnx_bytes") / 1e3, scores.at("onnx_bytes") / 1e3,
              scores.at("float_onnx_ms"), scores.at("onnx_ms"));
    if (const std::string& name = state.objectives.front().name; scores.contains("float_" + name)) {
      log::info("{}: {} was {:#.4g}, and is {:#.4g} in int8", step_.name, name, scores.at("float_" + name),
                scores.at("val_" + name));
    }
    if (const Value::List& layers = result["in_float"].as_list(); !layers.empty())
      log::info("{}: these layers stay in float: {}", step_.name, fmt::join(layers, ", "));
  }

  Params params_;
  const StepContext& step_;
};

}  // namespace

void register_quantize_step(Registry& registry) {
  registry.add<PipeStep, QuantizeStep>("QuantizePipeStep", "Turns trained models into int8 ONNX models.");
}

}  // namespace vega::deploy
