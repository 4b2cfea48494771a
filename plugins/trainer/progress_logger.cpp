#include "plugins/trainer/classes.hpp"
#include "vega/callback.hpp"
#include "vega/log.hpp"

namespace vega::training {
namespace {

class ProgressLogger final : public Callback {
 public:
  struct Params {
    int train_steps = 10;
    int valid_steps = 10;
    void describe(Schema& s) {
      s.field("train_report_steps", train_steps, "Training batches between lines; 0 for none.").at_least(0);
      s.field("valid_report_steps", valid_steps, "Validation batches between lines; 0 for none.").at_least(0);
    }
  };

  explicit ProgressLogger(Params params) : params_(params) {}

  [[nodiscard]] int priority() const override { return 270; }

  void after_train_step(TrainingState& state) override {
    if (!is_due(state, params_.train_steps)) return;
    log::info("trial {}, epoch {}, batch {} of {}: loss {:.6g}, lr {:.6g}", state.trial.id,
              state.progress.epoch + 1, state.progress.batch + 1, state.progress.batches_per_epoch,
              state.logs["loss"], state.logs["lr"]);
  }

  void after_valid_step(TrainingState& state) override {
    if (!is_due(state, params_.valid_steps)) return;
    log::info("trial {}, epoch {}, validation batch {}", state.trial.id, state.progress.epoch + 1,
              state.progress.batch + 1);
  }

 private:
  static bool is_due(const TrainingState& state, int interval) {
    return interval > 0 && state.ranks.rank() == 0 && (state.progress.batch + 1) % interval == 0;
  }

  Params params_;
};

}  // namespace

void add_progress_logger(Registry& registry) {
  registry.add<Callback, ProgressLogger>("ProgressLogger",
                                         "Writes a line to the trial's log every few batches.");
}

}  // namespace vega::training
