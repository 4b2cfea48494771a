// A trainer whose epochs only take time, so that a small machine can stand in for a large cluster.

#include <array>
#include <cmath>
#include <thread>

#include "vega/files.hpp"
#include "vega/plugin.hpp"
#include "vega/trainer.hpp"

namespace vega {
namespace {

constexpr std::array kCoordinates{"a", "b", "c", "d", "e", "f"};

struct SleeperParams {
  int epochs = 1;
  double seconds = 0;
  std::array<double, kCoordinates.size()> point{};

  void describe(Schema& s) {
    s.field("epochs", epochs, "Of a whole training.").at_least(1);
    s.field("seconds", seconds, "The mean for an epoch; each is up to a fifth off.").at_least(0);
    for (std::size_t i = 0; i < point.size(); ++i)
      s.field(kCoordinates[i], point[i], "The score is best at 0.3.");
  }
};

class Sleep final : public Training {
 public:
  Sleep(const SleeperParams& params, Trial trial) : params_(params), trial_(std::move(trial)) {}

  EpochResult advance(int /*target*/) override {
    Rng rng = trial_.trial_rng.derive(++trial_.epoch);
    std::this_thread::sleep_for(std::chrono::duration<double>(params_.seconds * rng.uniform(0.8, 1.2)));
    double loss = rng.uniform(0.9, 1.1) / trial_.epoch;
    for (const double coordinate : params_.point) loss += std::abs(coordinate - 0.3);
    const std::string name = params_.epochs > 1 ? fmt::format("checkpoint_{}", trial_.epoch) : "";
    if (!name.empty()) write_file(trial_.folder / name, name);
    return {trial_.epoch, {{"loss", loss}}, name};
  }

 private:
  const SleeperParams& params_;
  Trial trial_;
};

class Sleeper final : public Trainer {
 public:
  using Params = SleeperParams;
  explicit Sleeper(Params params) : params_(params) {}

  [[nodiscard]] TrainerTraits traits() const override {
    return {.epochs = params_.epochs, .metrics = {{"loss", false}}};
  }
  [[nodiscard]] std::unique_ptr<Training> open(Trial trial, const Resources& /*resources*/) const override {
    return std::make_unique<Sleep>(params_, std::move(trial));
  }

 private:
  Params params_;
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) { registry.add<vega::Trainer, vega::Sleeper>("Sleeper", "Sleeps through its epochs."); }
