#include "vega/callback.hpp"
#include "vega/log.hpp"
#include "vega/plugin.hpp"

namespace vega {
namespace {

/// `all_configs` lists `{from, params}`, where `from` is a share of the training, in ascending order.
class PbtReplay final : public Callback {
 public:
  void before_epoch(TrainingState& state) override {
    // By its middle, so that rounding cannot move a change that falls between two epochs.
    const double progress =
        (static_cast<double>(state.progress.epoch) + 0.5) / static_cast<double>(state.progress.horizon);
    const Value* current = nullptr;
    for (const Value& stage : state.all_configs.as_list()) {
      if (stage.required("from").as_double() <= progress) current = &stage.required("params");
    }
    if (current == nullptr) {
      log::warn_once({}, "PbtTrainerCallback has nothing to replay: no PBTHpo step tuned the optimizer");
    } else if (current != replayed_) {
      log::info("trial {}, from epoch {}: replaying {}", state.trial.id, state.progress.epoch + 1, *current);
      state.retune(*(replayed_ = current));
    }
  }

 private:
  const Value* replayed_ = nullptr;
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::Callback, vega::PbtReplay>(
      "PbtTrainerCallback",
      "Replays the optimizer settings of PBTHpo's winner, stretched over this training.");
}
