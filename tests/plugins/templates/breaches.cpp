// Classes with the mistakes that their kinds invite.

#include <algorithm>

#include "vega/callback.hpp"
#include "vega/dataset.hpp"
#include "vega/metric.hpp"
#include "vega/optimizer.hpp"
#include "vega/plugin.hpp"
#include "vega/transform.hpp"
#include "vega/weights_file.hpp"

namespace vega {
namespace {

struct HalfGradient final : Loss {
  LossSum evaluate(Predictions outputs, const Batch& batch,
                   std::span<const std::span<float>> gradients) const override {
    std::ranges::copy(outputs[0], gradients[0].begin());
    LossSum sum{.count = static_cast<double>(batch.size)};
    for (const float value : outputs[0]) sum.total += value * value;
    return sum;
  }
};

template <bool kAccumulates>
struct Count final : Metric {
  [[nodiscard]] std::vector<Objective> scores() const override { return {{"count"}}; }
  void add(Predictions /*outputs*/, const Batch& batch) override {
    count = (kAccumulates ? count : 0) + batch.size;
  }
  Metrics finish(Collective& /*ranks*/) override { return {{"count", count}}; }
  std::int64_t count = 0;
};

struct Unscaled final : Optimizer {
  [[nodiscard]] double learning_rate() const override { return 0.01; }
  [[nodiscard]] std::vector<Slot> slots() const override { return {}; }
  void apply(const Update& update, std::span<float> parameters, std::span<const float> gradients,
             std::span<float> /*state*/) const override {
    for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i] -= update.learning_rate * gradients[i];
  }
};

struct Counting final : LrScheduler {
  [[nodiscard]] Rates rates(double base, const Progress& /*progress*/) const override {
    return {base / ++calls};
  }
  mutable int calls = 0;
};

struct Patchy final : Transform {
  void apply(const ImageIn& in, const ImageOut& out, Rng& /*rng*/) const override {
    out.data[0] = in.data[0];
  }
};

struct Cursor final : Dataset {
  [[nodiscard]] Signature signature() const override {
    return {.inputs = {{.name = "x", .shape = {1}}}, .outputs = 2};
  }
  [[nodiscard]] std::int64_t size(Split /*split*/) const override { return 4; }
  void read(Split /*split*/, std::int64_t /*index*/, const Sample& sample) const override {
    sample.input()[0] = ++next;
  }
  mutable float next = 0;
};

struct Renaming final : WeightNames {
  [[nodiscard]] std::vector<std::string> translate(const std::vector<std::string>& names) const override {
    return {names.size(), "head.weight"};
  }
};

/// Its count starts anew after a pause.
struct Forgetful final : Callback {
  void before_epoch(TrainingState& state) override { state.plan.parameters()[0] = 0.1F * ++epochs; }
  float epochs = 0;
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  using namespace vega;
  registry.add<Loss, HalfGradient>("HalfGradient", "");
  registry.add<Metric, Count<false>>("LastBatch", "");
  registry.add<Metric, Count<true>>("OneRank", "");
  registry.add<Optimizer, Unscaled>("Unscaled", "");
  registry.add<LrScheduler, Counting>("Counting", "");
  registry.add<Transform, Patchy>("Patchy", "");
  registry.add<Dataset, Cursor>("Cursor", "");
  registry.add<WeightNames, Renaming>("Renaming", "");
  registry.add<Callback, Forgetful>("Forgetful", "");
}
