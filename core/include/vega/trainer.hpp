#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vega/collective.hpp"
#include "vega/data_source.hpp"
#include "vega/graph.hpp"
#include "vega/metrics.hpp"

namespace vega {

/// What a trainer or an evaluator is made for. It outlives them.
struct ModelContext {
  const ClassFactory& factory;
  /// Null in a step without a `dataset`. Open in a worker, not while the pipeline is being checked.
  const DataSource* data = nullptr;
  /// Null in a step without a model.
  const Graph* graph = nullptr;
  /// Whether its scores decide between the trials of a search.
  bool in_search = false;
};

/// What a worker process lends to its job.
struct Resources {
  int threads = 1;
  /// `cpu`, or `cuda:N`.
  std::string device = "cpu";
  Collective* ranks = &alone();
};

struct Trial {
  TrialId id = 0;
  /// Decides batch order and augmentation. It is the same for all trials of a step.
  Rng step_rng{0};
  /// Decides initial weights and dropout.
  Rng trial_rng{0};
  /// The searched values, by their dotted keys. Those under `trainer.` are also in the trainer's parameters.
  Value hyperparameters;
  /// The trial's own folder, inside that of its step.
  std::filesystem::path folder;
  /// The epochs over which schedules run. A pause on the way there changes nothing.
  int horizon = 1;
  /// The checkpoint to go on from, and the epochs that it holds; it may be another trial's. Empty at the
  /// start.
  std::filesystem::path checkpoint;
  int epoch = 0;
  /// What to start from when there is no checkpoint. Tensors that it lacks are drawn fresh.
  Weights weights;
};

struct EpochResult {
  /// The epochs that the trial has now had.
  int epoch = 0;
  /// Validation scores; empty if this epoch was not validated.
  Metrics metrics;
  /// The name of a new file in the trial's folder from which training can go on, or empty. The runner deletes
  /// it when it is no longer needed. With a graph it is safetensors, and holds that graph's weights.
  std::string checkpoint;
  /// Not scores: the mean training loss and the last learning rate, for reports.
  Metrics logs;
};

/// One trial in progress. An exception, or a score that is not finite, fails that trial alone.
class Training {
 public:
  virtual ~Training();

  /// Trains for at least one more epoch, and not past `target`, at which it must report scores if it has any.
  /// With several ranks all return the same scores, and rank 0 alone writes.
  virtual EpochResult advance(int target) = 0;
  /// Scores the present weights without training.
  virtual Metrics validate();
};

struct TrainerTraits {
  /// The configured length of a training.
  int epochs = 1;
  /// The scores that it reports. The first is the default objective. Empty if they are not known in advance.
  std::vector<Objective> metrics;
  /// What picks the best epoch outside a search; without it the last epoch is kept.
  std::optional<Objective> best_by;
  /// Trials whose keys are equal and not empty read the same batches, and may advance together.
  std::string group_key;
  /// If not, a search gives a trial all its epochs at once, and stops it if it falls behind.
  bool can_pause = true;
};

/// Made in `vega` to check a config, and again in a worker for each trial. A constructor must therefore be
/// quick, and throw for anything that is wrong.
class Trainer : public Component {
 public:
  static constexpr std::string_view kKind = "trainer";
  using Context = ModelContext;
  /// Told of each trial's result, or of why it failed, by its position in the group.
  using GroupSink = std::function<void(std::size_t, const EpochResult*, const std::exception*)>;
  ~Trainer() override;

  [[nodiscard]] virtual TrainerTraits traits() const = 0;
  /// The trainer outlives the training.
  [[nodiscard]] virtual std::unique_ptr<Training> open(Trial trial, const Resources& resources) const = 0;
  /// Advances trainings that have one `group_key` and stand at one epoch. Each ends as it would alone.
  virtual void advance_together(std::span<Training* const> group, int target, const GroupSink& sink) const;
};

/// Scores finished models on the test split.
class Evaluator : public Component {
 public:
  static constexpr std::string_view kKind = "evaluator";
  using Context = ModelContext;
  ~Evaluator() override;

  [[nodiscard]] virtual Metrics evaluate(const Weights& weights, const Resources& resources) const = 0;
};

}  // namespace vega
