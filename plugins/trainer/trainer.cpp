#include "plugins/trainer/classes.hpp"
#include "plugins/trainer/cross_validation.hpp"
#include "plugins/trainer/group.hpp"
#include "plugins/trainer/session.hpp"

namespace vega::training {
namespace {

class GraphTrainer final : public Trainer {
 public:
  using Params = TrainerParams;
  GraphTrainer(Params params, const Context& context) : recipe_(std::move(params), context) {}

  [[nodiscard]] TrainerTraits traits() const override { return recipe_.traits(); }

  [[nodiscard]] std::unique_ptr<Training> open(Trial trial, const Resources& resources) const override {
    if (recipe_.context.data->folds() > 1 && recipe_.first_checkpoint.empty()) {
      return cross_validate(recipe_, trial, resources);
    }
    return std::make_unique<Session>(recipe_, std::move(trial), resources);
  }

  void advance_together(std::span<Training* const> group, int target, const GroupSink& sink) const override {
    advance_group(group, target, sink);
  }

 private:
  Recipe recipe_;
};

}  // namespace
}  // namespace vega::training

VEGA_PLUGIN(registry) {
  using namespace vega::training;
  registry.add<vega::Trainer, GraphTrainer>("Trainer", "Trains a model on a dataset by gradient descent.");
  add_evaluator(registry);
  add_progress_logger(registry);
}
