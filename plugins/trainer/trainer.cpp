#include "plugins/trainer/classes.hpp"
#include "plugins/trainer/cross_validation.hpp"
#include "plugins/trainer/graph_training.hpp"
#include "plugins/trainer/group.hpp"

namespace vega::training {
namespace {

class GraphTrainer final : public Trainer {
 public:
  using Params = TrainerParams;
  GraphTrainer(Params params, const Context& context) : regimen_(std::move(params), context) {}

  [[nodiscard]] TrainerTraits traits() const override { return regimen_.traits(); }

  [[nodiscard]] std::unique_ptr<Training> open(Trial trial, const Resources& resources) const override {
    if (regimen_.context.data->folds() > 1 && regimen_.first_checkpoint.empty()) {
      return cross_validate(regimen_, trial, resources);
    }
    return std::make_unique<GraphTraining>(regimen_, std::move(trial), resources);
  }

  void advance_together(std::span<Training* const> group, int target, const GroupSink& sink) const override {
    advance_group(group, target, sink);
  }

 private:
  Regimen regimen_;
};

}  // namespace
}  // namespace vega::training

VEGA_PLUGIN(registry) {
  using namespace vega::training;
  registry.add<vega::Trainer, GraphTrainer>("Trainer", "Trains a model on a dataset by gradient descent.");
  add_evaluator(registry);
  add_progress_logger(registry);
}
