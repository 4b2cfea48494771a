#include "plugins/trainer/cross_validation.hpp"

#include "plugins/trainer/graph_training.hpp"

namespace vega::training {
namespace {

Trial for_fold(Trial trial, int fold) {
  trial.trial_rng = trial.trial_rng.derive("fold").derive(fold);
  return trial;
}

struct Fold {
  Fold(const Regimen& whole, int index, const Trial& trial, const Resources& resources)
      : data(whole.context.data->fold(index)),
        regimen(whole.params,
                {whole.context.factory, data.get(), whole.context.graph, whole.context.in_search}),
        training(regimen, for_fold(trial, index), resources, index) {}

  std::unique_ptr<DataSource> data;
  Regimen regimen;
  GraphTraining training;
};

class CrossValidation final : public Training {
 public:
  CrossValidation(const Regimen& regimen, const Trial& trial, const Resources& resources)
      : graph_(*regimen.context.graph), folder_(trial.folder), writes_(resources.ranks->rank() == 0) {
    for (int index = 0; index < regimen.context.data->folds(); ++index) {
      folds_.push_back(std::make_unique<Fold>(regimen, index, trial, resources));
    }
  }

  EpochResult advance(int target) override {
    EpochResult result;
    std::vector<Checkpoint> checkpoints;
    for (const auto& fold : folds_) {
      fold->training.train_epoch(target);
      const EpochResult own = fold->training.close_epoch(target);
      result.epoch = own.epoch;
      add_share(result.metrics, own.metrics);
      if (writes_) checkpoints.push_back(fold->training.checkpoint());
    }
    if (writes_) result.checkpoint = write_checkpoint(folder_, graph_, checkpoints);
    return result;
  }

  Metrics validate() override {
    Metrics means;
    for (const auto& fold : folds_) add_share(means, fold->training.validate());
    return means;
  }

 private:
  void add_share(Metrics& means, const Metrics& scores) const {
    for (const auto& [name, score] : scores) means[name] += score / static_cast<double>(folds_.size());
  }

  const Graph& graph_;
  std::filesystem::path folder_;
  bool writes_;
  std::vector<std::unique_ptr<Fold>> folds_;
};

}  // namespace

std::unique_ptr<Training> cross_validate(const Regimen& regimen, const Trial& trial,
                                         const Resources& resources) {
  return std::make_unique<CrossValidation>(regimen, trial, resources);
}

}  // namespace vega::training
