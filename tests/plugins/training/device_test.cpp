// The path that a GPU takes, with the CPU standing in for one.

#include "tests/plugins/training/rig.hpp"
#include "vega/engine.hpp"
#include "vega/optimizer.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

const std::string kHost = "trainer: {engine: Torch}";
const std::string kDevice = "trainer: {engine: {type: Torch, as_device: true}}";

void expect_same_on_host_and_device(const std::string& overlay, const ClassFactory& classes = factory()) {
  SCOPED_TRACE(overlay);
  const Rig host({kHost, overlay}, classes);
  const Rig device({kDevice, overlay}, classes);
  EXPECT_EQ(device.run().metrics, host.run().metrics);
  EXPECT_LT(largest_difference(device.saved(3), host.saved(3)), 1e-4);
}

TEST(Device, EveryOptimizerMovesTheWeightsAsOnTheHost) {
  for (const ClassInfo* info : factory().classes()) {
    if (info->kind != Optimizer::kKind) continue;
    expect_same_on_host_and_device("trainer: {grad_clip: 0.5, optimizer: " + info->name + "}");
  }
  for (const char* optimizer :
       {"SGD, params: {lr: 0.1, momentum: 0.9, nesterov: true, weight_decay: 0.1}",
        "Adam, params: {amsgrad: true}", "RMSprop, params: {centered: true, momentum: 0.5}"}) {
    expect_same_on_host_and_device(fmt::format("trainer: {{optimizer: {{type: {}}}}}", optimizer));
  }
}

TEST(Device, KeptSamplesAreThoseThatTheHostWouldSend) {
  expect_same_on_host_and_device(kConvNet);
  expect_same_on_host_and_device("dataset: {common: {drop_last: true, val_size: 0}}");
}

/// Knows nothing of devices.
class SignDescent final : public Optimizer {
 public:
  [[nodiscard]] double learning_rate() const override { return 0.01; }
  [[nodiscard]] std::vector<Slot> slots() const override { return {{"sum"}}; }
  void apply(const Update& update, std::span<float> parameters, std::span<const float> gradients,
             std::span<float> state) const override {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      state[i] += gradients[i];
      parameters[i] -= update.learning_rate * (int{state[i] > 0} - int{state[i] < 0});
    }
  }
};

TEST(Device, AnOptimizerThatIsWrittenForTheHostAloneStillWorks) {
  const ClassFactory classes = factory_with<Optimizer, SignDescent>("SignDescent");
  expect_same_on_host_and_device("trainer: {optimizer: SignDescent}", classes);
}

TEST(Device, MixedPrecisionIsCloseToFullPrecisionButNotTheSame) {
  const std::string recipe = "trainer: {optimizer: {type: SGD, params: {lr: 0.02}}}";
  const Rig full({kConvNet, kDevice, recipe});
  const Rig mixed({kConvNet, kDevice, recipe, "trainer: {use_amp: true}"});
  full.run();
  mixed.run();
  const double difference = largest_difference(mixed.saved(3), full.saved(3));
  EXPECT_GT(difference, 1e-5);
  EXPECT_LT(difference, 0.02);
}

TEST(Device, AnAbsentOneIsAnError) {
  const Rig rig({});
  const std::string absent = fmt::format("cuda:{}", factory().create<Engine>({"Torch", {}})->gpu_count());
  EXPECT_THAT(input_error([&] { rig.run({.device = absent}); }), HasSubstr("there is no device " + absent));
  EXPECT_THAT(input_error([&] { rig.run({.device = "cuda:x"}); }), HasSubstr("expected cpu or cuda:N"));
}

}  // namespace
}  // namespace vega::test
