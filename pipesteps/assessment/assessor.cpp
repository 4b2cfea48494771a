// What the summary and the report say of a step's best model, beyond the scores of its training.

#include <algorithm>

#include "pipesteps/assessment/diagnose_job.hpp"
#include "pipesteps/support/inputs.hpp"
#include "pipesteps/support/setup.hpp"
#include "pipesteps/support/turns.hpp"
#include "vega/model.hpp"
#include "vega/observer.hpp"

namespace vega::assessment {
namespace {

using steps::has_weights;
using steps::Setup;

Setup outline(const StepContext& pipeline, const steps::Recipe& recipe) {
  return {pipeline.factory, recipe, pipeline.task.cache(), /*with_trainer=*/false};
}

/// The record of a step's best model, if the step did more than to pass it on.
const TrialRecord* trial_of(const StepOutput& output, const TaskView& task) {
  const auto& trials = task.step(output.step).trials;
  const auto found = has_weights(output) ? trials.find(output.models.front().id) : trials.end();
  return found != trials.end() && found->second.has_result() ? &found->second : nullptr;
}

/// The trained model that the last step of `pipeline` started from, if any.
std::optional<steps::Recipe> starting_point(StepContext pipeline) {
  const TrialId id = pipeline.earlier.back().models.front().id;
  pipeline.name = pipeline.earlier.back().step;
  pipeline.earlier.pop_back();
  try {
    const auto inputs =
        steps::find_inputs(pipeline, {.models_folder = pipeline.section("pipe_step")["models_folder"]});
    const auto same = std::ranges::find(inputs, id, &steps::Input::id);
    const steps::Recipe& recipe = (same == inputs.end() ? inputs.front() : *same).recipe;
    if (!recipe.weights.empty() && !recipe.dataset.is_null()) return recipe;
  } catch (const InputError& error) {
    log::debug("{} finds its model in a way of its own: {}", pipeline.name, error.what());
  }
  return std::nullopt;
}

/// Each layer's width and cost before and after. Null unless `after` is `before` with parts cut out.
Value compare_layers(const Graph& before, const Graph& after) {
  const auto is_new = [&](const Node& node) {
    return node.multiply_accumulates > 0 && !before.find(node.name);
  };
  if (after.multiply_accumulates() >= before.multiply_accumulates() ||
      std::ranges::any_of(after.nodes(), is_new))
    return {};
  Value::List layers;
  for (const Node& node : before.nodes()) {
    if (node.multiply_accumulates == 0) continue;
    const std::optional<NodeId> kept = after.find(node.name);
    layers.emplace_back(Value::Map{
        {"name", node.name},
        {"channels", Value::List{node.shape.front(), kept ? after.node(*kept).shape.front() : 0}},
        {"multiply_accumulates",
         Value::List{node.multiply_accumulates, kept ? after.node(*kept).multiply_accumulates : 0}}});
  }
  return layers;
}

class Assessor final : public Observer {
 public:
  void assess(const StepContext& pipeline, StepRun& run, const TaskView& task) override {
    if (has_weights(pipeline.earlier.back()) && task.activity(run.name).measured.is_null())
      run.journal.append(run.event("measured", measure(pipeline, run.workers, task).as_map()));
    if (pipeline.earlier.size() == task.plan().size()) diagnose(pipeline, run, task);
  }

 private:
  static Value measure(const StepContext& pipeline, WorkerPool& workers, const TaskView& task) {
    const StepOutput& output = pipeline.earlier.back();
    const std::span earlier(pipeline.earlier.begin(), pipeline.earlier.end() - 1);
    for (const StepOutput& other : earlier) {
      if (has_weights(other) && other.models.front().weights == output.models.front().weights)
        return Value::Map{{"model", task.activity(other.step).measured["model"]}};
    }
    const Setup setup = outline(pipeline, steps::find_inputs(pipeline, {}).front().recipe);
    if (setup.context().graph == nullptr) return {};
    const Graph& graph = *setup.context().graph;
    const TrialRecord* trial = trial_of(output, task);
    const Metrics scores = trial == nullptr ? Metrics() : trial->scores;
    Value measured = Value::Map{{"model", costs_of(graph, scores, "", pipeline, workers)}};

    const std::optional<steps::Recipe> start = starting_point(pipeline);
    if (!start) return measured;
    const Setup original = outline(pipeline, *start);
    measured.set("layers", compare_layers(*original.context().graph, graph));
    const bool shrunk = !measured["layers"].is_null() || scores.contains("onnx_bytes");
    if (!shrunk || std::ranges::any_of(earlier, has_weights)) return measured;

    Value given = costs_of(*original.context().graph, scores, "float_", pipeline, workers);
    for (const auto& [name, maximize] : task.step(output.step).objectives) {
      for (const std::string& key : {"unpruned_" + name, "float_" + name}) {
        if (scores.contains(key)) given.set("metric", name).set("validation", scores.at(key));
      }
    }
    return measured.set("original", given);
  }

  /// Size and latency are those of the ONNX file, which a step that quantizes has in its `scores` already.
  static Value costs_of(const Graph& graph, const Metrics& scores, const std::string& prefix,
                        const StepContext& pipeline, WorkerPool& workers) {
    Value costs = Value::Map{{"parameters", graph.parameter_count()},
                             {"multiply_accumulates", graph.multiply_accumulates()},
                             {"bytes", graph.parameter_count() * sizeof(float)}};
    if (scores.contains(prefix + "onnx_bytes")) {
      return costs.set("bytes", std::llround(scores.at(prefix + "onnx_bytes")))
          .set("latency_ms", scores.at(prefix + "onnx_ms"));
    }
    if (pipeline.factory.find("backend", "OnnxRuntime") == nullptr) return costs;
    try {
      const Value timed =
          workers.call({.type = "TimeExported",
                        .input = Value::Map{{"description", describe(graph)}, {"seconds", 0.02}},
                        .log = pipeline.task.logs() / "assessment.log"});
      costs.set("bytes", timed["bytes"]).set("latency_ms", timed["milliseconds"]);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::runtime_error& error) {
      log::debug("the model cannot be timed in ONNX Runtime: {}", error.what());
    }
    return costs;
  }

  /// Of the last model. It looks at test data only where that has been scored, or nothing else is
  /// left.
  static void diagnose(StepContext pipeline, StepRun& run, const TaskView& task) {
    const TrialRecord* trial = nullptr;
    for (; !pipeline.earlier.empty(); pipeline.earlier.pop_back()) {
      trial = trial_of(pipeline.earlier.back(), task);
      if (trial != nullptr) break;
    }
    if (pipeline.earlier.empty()) return;
    const std::string& step = pipeline.earlier.back().step;
    steps::Recipe recipe = steps::find_inputs(pipeline, {}).front().recipe;
    if (!task.activity(step).diagnosis.is_null() || recipe.dataset.is_null()) return;
    recipe.in_search = task.step(step).searches;
    const bool tested = std::ranges::any_of(
        trial->scores, [](const auto& score) { return score.first.starts_with("test_"); });
    JobRequest job = steps::request_about(pipeline, "Diagnose", trial->id, recipe, "worker");
    job.log = pipeline.task.logs() / "assessment.log";
    job.input.set("test", tested || trial->epochs[trial->best].metrics.empty());
    // A step that quantizes writes the file that it scored beside the float weights.
    if (trial->scores.contains("onnx_bytes")) {
      job.local = true;
      job.input.set("onnx_file", std::filesystem::path(recipe.weights).replace_extension(".onnx").string());
    }
    const Value result = run.workers.call(job);
    if (!result.is_null())
      run.journal.append(merge(Value::Map{{"event", "diagnosis"}, {"step", step}}, result));
  }
};

}  // namespace
}  // namespace vega::assessment

VEGA_PLUGIN(registry) {
  registry.add<vega::Observer, vega::assessment::Assessor>(
      "Assessor", "Measures each step's best model, and finds where the last one errs.");
  vega::assessment::register_diagnose_job(registry);
}
