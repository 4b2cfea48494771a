#include <algorithm>

#include "vega/class_factory.hpp"
#include "vega/engine.hpp"
#include "vega/trainer.hpp"

namespace {

/// A classifier's accuracy on test inputs with Gaussian noise.
class NoisyAccuracy final : public vega::Evaluator {
 public:
  struct Params {
    double deviation = 0.1;
    void describe(vega::Schema& s) { s.field("std", deviation, "Of the noise.").at_least(0); }
  };
  NoisyAccuracy(Params params, const Context& context) : deviation_(params.deviation), context_(context) {
    if (context.data == nullptr || context.data->size(vega::Split::test) == 0 ||
        context.data->signature().task != vega::Task::classification ||
        context.data->signature().inputs[0].dtype != vega::DType::f32) {
      throw vega::ParameterError("", "it needs a test split with classes, and a first input of floats");
    }
  }

  [[nodiscard]] vega::Metrics evaluate(const vega::Weights& weights,
                                       const vega::Resources& resources) const override {
    const vega::DataSource& data = *context_.data;
    const auto plan =
        context_.factory.create<vega::Engine>({"Native", {}})
            ->load(*context_.graph, weights, {data.batch_size(vega::Split::test), resources.threads, false});
    vega::Rng rng(0);
    const std::int64_t classes = data.signature().outputs;
    double right = 0;
    const auto stream = data.stream(vega::Split::test, {});
    while (vega::Batch* batch = stream->next()) {
      for (float& value : batch->inputs[0].as<float>())
        value += static_cast<float>(deviation_ * rng.normal());
      const std::span<const float> scores = plan->infer(*batch)[0];
      for (std::int64_t sample = 0; sample < batch->size; ++sample) {
        const auto row = scores.subspan(sample * classes, classes);
        if (std::ranges::max_element(row) - row.begin() == batch->targets.as<std::int64_t>()[sample]) ++right;
      }
    }
    return {{"noisy_accuracy", right / static_cast<double>(data.size(vega::Split::test))}};
  }

 private:
  double deviation_;
  Context context_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Evaluator, NoisyAccuracy>("MyClass", "Accuracy on test inputs with Gaussian noise.");
}
