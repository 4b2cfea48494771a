#include <algorithm>
#include <cmath>

#include "vega/log.hpp"
#include "vega/pipe_step.hpp"
#include "vega/weights_file.hpp"

namespace {

/// Sets the smallest weights of each layer to zero, so that a model compresses well.
class Sparsify final : public vega::PipeStep {
 public:
  struct Params {
    double sparsity = 0.5;
    void describe(vega::Schema& s) {
      s.field("sparsity", sparsity, "The share of zeros.").at_least(0).below(1);
    }
  };
  Sparsify(Params params, const Context& step) : sparsity_(params.sparsity), step_(step) {
    const auto has_weights = [](const vega::Handover& model) { return !model.weights.empty(); };
    if (step.earlier.empty() || models().empty() || !std::ranges::all_of(models(), has_weights))
      throw vega::ParameterError("", "put a step that trains a model before this one");
  }

  [[nodiscard]] vega::StepPlan plan() const override {
    return {.trials = 0, .epochs = 0, .models = models(), .identity = step_.config[step_.name]};
  }

  vega::StepResult run(vega::StepRun& /*run*/) override {
    vega::StepResult result{models()};
    for (vega::Handover& model : result.models) {
      vega::Weights weights = vega::read_weights(step_.factory, model.weights);
      for (auto& [name, tensor] : weights) {
        if (tensor.shape.size() > 1) zero_smallest(tensor.as<float>());
      }
      model.weights = step_.task.output() / step_.name / fmt::format("model_{}.safetensors", model.id);
      vega::write_safetensors(model.weights, {weights});
      vega::log::info("{}: wrote {}", step_.name, model.weights.string());
    }
    return result;
  }

 private:
  [[nodiscard]] const std::vector<vega::Handover>& models() const { return step_.earlier.back().models; }

  void zero_smallest(std::span<float> values) const {
    std::vector<float> sizes(values.size());
    std::ranges::transform(values, sizes.begin(), [](float value) { return std::abs(value); });
    const auto least_kept =
        sizes.begin() + static_cast<std::int64_t>(sparsity_ * static_cast<double>(sizes.size()));
    std::ranges::nth_element(sizes, least_kept);
    std::ranges::replace_if(values, [&](float value) { return std::abs(value) < *least_kept; }, 0.F);
  }

  double sparsity_;
  const Context& step_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::PipeStep, Sparsify>("MyClass", "Sets the smallest weights of each layer to zero.");
}
