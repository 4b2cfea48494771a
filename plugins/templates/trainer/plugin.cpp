#include <algorithm>
#include <cmath>

#include "vega/files.hpp"
#include "vega/plugin.hpp"
#include "vega/trainer.hpp"

namespace {

struct Gains {
  int epochs = 9;
  double proportional = 1;
  double integral = 0;
  double derivative = 0;
  void describe(vega::Schema& s) {
    s.field("epochs", epochs, "Episodes, each with another load.").at_least(1);
    s.field("kp", proportional, "The proportional gain.").at_least(0);
    s.field("ki", integral, "The integral gain.").at_least(0);
    s.field("kd", derivative, "The derivative gain.").at_least(0);
  }
};

class Episodes final : public vega::Training {
 public:
  Episodes(const Gains& gains, vega::Trial trial) : gains_(gains), trial_(std::move(trial)) {
    if (!trial_.checkpoint.empty()) total_ = vega::parse_json(vega::read_file(trial_.checkpoint)).as_double();
  }

  vega::EpochResult advance(int /*target*/) override {
    total_ += simulate(trial_.step_rng.derive(++trial_.epoch).uniform(-2, 2));
    const std::string checkpoint = fmt::format("checkpoint_{}.json", trial_.epoch);
    vega::write_file(trial_.folder / checkpoint, vega::to_json(total_));
    return {.epoch = trial_.epoch,
            .metrics = {{"tracking_error", total_ / trial_.epoch}},
            .checkpoint = checkpoint};
  }

 private:
  /// The mean distance from its goal of a mass that a weak motor pushes against `load`.
  [[nodiscard]] double simulate(double load) const {
    constexpr int kSteps = 1000;
    constexpr double kSeconds = 0.01;
    double error = 1;
    double speed = 0;
    double sum = 0;
    double distance = 0;
    for (int step = 0; step < kSteps; ++step) {
      sum += error * kSeconds;
      const double force =
          (gains_.proportional * error) + (gains_.integral * sum) - (gains_.derivative * speed);
      speed += (std::clamp(force, -5.0, 5.0) - load) * kSeconds;
      error -= speed * kSeconds;
      distance += std::abs(error);
    }
    return distance / kSteps;
  }

  const Gains& gains_;
  vega::Trial trial_;
  double total_ = 0;
};

/// Scores the gains of a PID controller in a simulation.
class PidTuning final : public vega::Trainer {
 public:
  using Params = Gains;
  explicit PidTuning(Params gains) : gains_(gains) {}

  [[nodiscard]] vega::TrainerTraits traits() const override {
    return {.epochs = gains_.epochs, .metrics = {{.name = "tracking_error", .maximize = false}}};
  }
  [[nodiscard]] std::unique_ptr<vega::Training> open(vega::Trial trial,
                                                     const vega::Resources& /*resources*/) const override {
    return std::make_unique<Episodes>(gains_, std::move(trial));
  }

 private:
  Gains gains_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Trainer, PidTuning>("MyClass", "Scores a PID controller's gains.");
}
