// ExportPipeStep, and the bundle that every pipeline ends with.

#include <fmt/ranges.h>

#include <algorithm>

#include "pipesteps/deploy/classes.hpp"
#include "pipesteps/deploy/formats.hpp"
#include "pipesteps/deploy/trained.hpp"
#include "pipesteps/support/turns.hpp"
#include "vega/bundle.hpp"
#include "vega/log.hpp"

namespace vega::deploy {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBundle = "model";
constexpr const char* kArchive = "model.tar.gz";

struct BundleOptions {
  std::vector<Value> formats;
  int opset = 17;
  bool archive = false;

  void describe(Schema& s) {
    s.field("formats", formats,
            "Of native, onnx, torchscript and the names of plugins' exporters and backends. By default "
            "native and onnx, less one that the model or the build rules out.");
    s.field("opset", opset, "The version of ONNX's operators.").at_least(13).at_most(23);
    s.field("archive", archive, "Also pack the bundle as model.tar.gz.");
  }
};

/// The Native engine is the quicker, unless it must load LibTorch for a convolution that it has no kernel
/// for.
bool prefers_onnx(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    const auto* conv = std::get_if<op::Conv>(&node.op);
    if (conv == nullptr || conv->groups == 1) return false;
    return conv->groups != conv->out_channels || conv->groups != graph.node(node.inputs[0]).shape[0];
  });
}

/// In the order in which `vega predict` prefers them.
std::vector<std::string> choose_formats(const StepContext& step, const BundleOptions& options,
                                        const Graph& graph) {
  std::vector<std::string> names;
  std::array formats = {&kNative, &kOnnx, &kTorchScript};
  if (prefers_onnx(graph)) std::swap(formats[0], formats[1]);
  for (const Format* format : formats) {
    const bool asked = std::ranges::count(options.formats, Value(format->name)) > 0;
    if (!asked && (!options.formats.empty() || format == &kTorchScript)) continue;
    const std::string cause = obstacle(step.factory, *format, graph);
    if (cause.empty()) {
      names.push_back(format->name);
    } else if (asked) {
      throw InputError(step.section("pipe_step")["formats"].origin(), "cannot write {}: {}", format->file,
                       cause);
    } else {
      log::warn_once({}, fmt::format("the bundle will have no {}: {}", format->file, cause));
    }
  }
  bool runs = !names.empty();
  for (const Value& name : options.formats) {
    const Format format = format_named(step.factory, name);
    if (std::ranges::count(names, format.name) == 0) names.push_back(format.name);
    runs = runs || !format.backend.empty();
  }
  // A bundle must be able to predict.
  if (!runs) names.push_back(kNative.name);
  return names;
}

/// Has `fill` put a bundle and perhaps its archive into a folder, and then moves them into `parent`.
void replace_bundle(const fs::path& parent, const std::function<void(const fs::path&)>& fill) {
  const fs::path aside = parent / "model.partial";
  fs::remove_all(aside);
  fs::create_directories(aside / kBundle);
  fill(aside);
  for (const char* name : {kBundle, kArchive}) {
    if (fs::exists(parent / name)) fs::rename(parent / name, aside / fmt::format("old.{}", name));
    if (fs::exists(aside / name)) fs::rename(aside / name, parent / name);
  }
  fs::remove_all(aside);
}

void write_bundle(const StepContext& step, const steps::Input& input, const BundleOptions& options,
                  const fs::path& parent, WorkerPool& workers) {
  JobRequest job = steps::request_about(step, "WriteBundle", input.id, input.recipe, "worker");
  job.local = true;
  job.log = step.task.logs() / "bundle.log";
  const Trained trained(step.factory, input.recipe, step.task.cache());
  replace_bundle(parent, [&](const fs::path& aside) {
    job.input.set("folder", (aside / kBundle).string())
        .set("formats", Value::list_of(choose_formats(step, options, trained.graph())))
        .set("opset", options.opset)
        .set("archive", options.archive ? (aside / kArchive).string() : Value());
    workers.call(job);
  });
}

class ExportStep final : public PipeStep {
 public:
  struct Params {
    BundleOptions bundle;
    steps::InputParams inputs;
    void describe(Schema& s) {
      bundle.describe(s);
      inputs.describe(s);
    }
  };

  ExportStep(Params params, const StepContext& step) : params_(std::move(params)), step_(step) {
    steps::refuse_sections(step, {"search_space", "search_algorithm", "evaluator"},
                           "an ExportPipeStep does not read this section");
  }

  [[nodiscard]] StepPlan plan() const override {
    const steps::Input input = best_input(nullptr);
    const Trained trained(step_.factory, input.recipe);
    static_cast<void>(trained.weights());
    StepPlan plan{
        .trials = 0,
        .epochs = 0,
        .details = {fmt::format("model from {}, as {}", input.source,
                                fmt::join(choose_formats(step_, params_.bundle, trained.graph()), ", "))},
        .models = {trained.setup().handover(input.id, input.origin_step)},
        .identity = steps::identity_of(step_)};
    if (!step_.section("dataset").is_null()) plan.datasets = {input.recipe.dataset};
    return plan;
  }

  StepResult run(StepRun& run) override {
    const steps::Input input = best_input(&run.journal.state());
    const fs::path folder = step_.task.output() / step_.name;
    write_bundle(step_, input, params_.bundle, folder, run.workers);
    log::info("{}: wrote {}", step_.name, (folder / kBundle).string());
    const steps::Recipe& recipe = input.recipe;
    return {{{input.id, recipe.description, recipe.hyperparameters, recipe.weights, input.origin_step}}};
  }

 private:
  /// An earlier step's models come best first; another folder's have no order to choose by.
  [[nodiscard]] steps::Input best_input(const TaskState* state) const {
    const std::vector<steps::Input> inputs = find_trained(step_, params_.inputs, state);
    const steps::Recipe& first = inputs.front().recipe;
    const bool own = !first.planned_shapes.empty() || step_.task.holds(first.weights);
    if (inputs.size() > 1 && !own) {
      throw InputError(params_.inputs.models_folder.origin(),
                       "this folder holds {} models; name one with model.model_desc_file and "
                       "model.pretrained_model_file",
                       inputs.size());
    }
    return inputs.front();
  }

  Params params_;
  const StepContext& step_;
};

class FinalBundle final : public Finisher {
 public:
  explicit FinalBundle(const StepContext& pipeline) : step_(pipeline) {
    for (const StepOutput& output : pipeline.earlier) {
      if (output.step == kBundle || output.step == kArchive) {
        throw InputError(pipeline.config[output.step].origin(),
                         "a step cannot have this name: output/{} is for the pipeline's bundle", output.step);
      }
    }
    while (!step_.earlier.empty() && !steps::has_weights(step_.earlier.back())) step_.earlier.pop_back();
    if (!step_.checking || step_.earlier.empty()) return;
    warn_if_int8_is_lost();
    if (!exported())
      choose_formats(step_, {}, Trained(step_.factory, find_trained(step_, {}).front().recipe).graph());
  }

  void run(const TaskState& state, WorkerPool& workers) const override {
    if (step_.earlier.empty()) return;
    const fs::path output = step_.task.output();
    if (exported()) {
      replace_bundle(output, [&](const fs::path& aside) {
        fs::copy(output / step_.earlier.back().step, aside, fs::copy_options::recursive);
      });
      static_cast<void>(Bundle::read(step_.factory, output / kBundle));
    } else {
      write_bundle(step_, find_trained(writers(), {}, &state).front(), {}, output, workers);
    }
    log::info("the model of '{}' is in {}", step_.earlier.back().step, (output / kBundle).string());
  }

 private:
  [[nodiscard]] bool has_type(const StepOutput& output, const char* type) const {
    return ClassSpec::flat(step_.config[output.step]["pipe_step"]).type == Value(type);
  }
  [[nodiscard]] bool exported() const { return has_type(step_.earlier.back(), "ExportPipeStep"); }

  /// Without last steps that had no time to train, whose datasets the model has therefore not seen.
  [[nodiscard]] StepContext writers() const {
    StepContext context = step_;
    auto& steps = context.earlier;
    const fs::path weights = steps.back().models.front().weights;
    const auto gave_them = [&](const StepOutput& output) {
      return !output.models.empty() && output.models.front().weights == weights;
    };
    steps.erase(std::ranges::find_if(steps, gave_them) + 1, steps.end());
    return context;
  }

  void warn_if_int8_is_lost() const {
    const StepOutput* quantizer = nullptr;
    const StepOutput* changer = nullptr;
    for (const StepOutput& output : step_.earlier) {
      if (has_type(output, "QuantizePipeStep")) quantizer = &output;
      if (!has_type(output, "ExportPipeStep")) changer = &output;
    }
    if (quantizer == nullptr || quantizer == changer) return;
    log::warn_once(
        step_.config[changer->step].origin(),
        fmt::format("this step works on the float weights, so the bundle will not be int8; put '{}' after it",
                    quantizer->step));
  }

  /// Ends with the last step that yields weights.
  StepContext step_;
};

}  // namespace

void register_export_steps(Registry& registry) {
  registry.add<PipeStep, ExportStep>("ExportPipeStep", "Writes the best model's bundle in chosen formats.");
  registry.add<Finisher, FinalBundle>("Bundle",
                                      "Writes output/model/ for the last step that yields weights.");
}

}  // namespace vega::deploy
