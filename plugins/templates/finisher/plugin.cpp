#include "vega/files.hpp"
#include "vega/pipe_step.hpp"

namespace {

/// Writes how the pipeline's models were chosen, and what they scored.
class ModelCard final : public vega::Finisher {
 public:
  explicit ModelCard(const Context& pipeline) : pipeline_(pipeline) {}

  void run(const vega::TaskState& state, vega::WorkerPool& /*workers*/) const override {
    std::string text = fmt::format("# Task {}\n\nSeed: {}\n", pipeline_.task.id(), pipeline_.settings.seed);
    for (const auto& [name, models] : pipeline_.earlier) {
      const vega::StepState& step = state.steps.at(name);
      for (const vega::Handover& model : models) {
        if (!step.trials.contains(model.id)) continue;
        text += fmt::format("\n## {}: model {}, of {} trials\n\n", name, model.id, step.trials.size());
        for (const auto& [key, value] : model.hyperparameters.as_map())
          text += fmt::format("- {}: {}\n", key, value);
        for (const auto& [key, score] : step.performance(step.trials.at(model.id)))
          text += fmt::format("- {}: {:.4g}\n", key, score);
      }
    }
    vega::write_file(pipeline_.task.output() / "model_card.md", text);
  }

 private:
  Context pipeline_;
};

}  // namespace

VEGA_PLUGIN(registry) { registry.add<vega::Finisher, ModelCard>("MyClass", "Writes output/model_card.md."); }
