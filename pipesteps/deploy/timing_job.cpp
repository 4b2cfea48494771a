#include "pipesteps/deploy/classes.hpp"
#include "pipesteps/deploy/scratch.hpp"
#include "vega/backend.hpp"
#include "vega/class_factory.hpp"
#include "vega/exporter.hpp"
#include "vega/job.hpp"

namespace vega::deploy {
namespace {

namespace fs = std::filesystem;

/// Takes a saved graph as `description`, and optionally `weights`, the `seconds` to spend on timing, and the
/// `file` in which the export is to stay. Gives `milliseconds` and `bytes`.
class TimingJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    Model model{build_graph(context.factory, input["description"], {})};
    if (const Value& weights = input["weights"]; weights.is_null()) {
      model.weights = initial_weights(model.graph, Rng(0));
    } else {
      model.weights = read_safetensors(weights.as_string()).tensors;
    }
    const Scratch scratch(fs::temp_directory_path());
    const fs::path file =
        input["file"].is_null() ? scratch / "model.onnx" : fs::path(input["file"].as_string());
    context.factory.create<Exporter>({"Onnx", {}})->write(model, file);
    const auto session = context.factory.create<Backend>({"OnnxRuntime", {}})
                             ->load(file, model.graph, {.threads = context.resources.threads});
    const double milliseconds = input.contains("seconds")
                                    ? median_latency(*session, model.graph, input["seconds"].as_double())
                                    : median_latency(*session, model.graph);
    return Value::Map{{"milliseconds", milliseconds}, {"bytes", fs::file_size(file)}};
  }
};

}  // namespace

void register_timing_job(Registry& registry) {
  registry.add<Job, TimingJob>("TimeExported",
                               "Exports a model, and times it in ONNX Runtime on one sample.");
}

}  // namespace vega::deploy
