#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plugins/trainer/bookmark.hpp"
#include "plugins/trainer/feed.hpp"
#include "plugins/trainer/learner.hpp"

namespace vega::training {

/// One trial on one rank: its epochs, validation, callbacks and checkpoints.
class GraphTraining final : public Training {
 public:
  /// `fold` is the part of the trial's checkpoint to go on from.
  GraphTraining(const Regimen& regimen, Trial trial, const Resources& resources, int fold = 0);

  EpochResult advance(int target) override;
  Metrics validate() override;

  // `advance` in parts, for a group whose members share one stream.
  [[nodiscard]] bool can_share_batches_with(const GraphTraining& other) const;
  [[nodiscard]] std::unique_ptr<BatchStream> training_batches();
  /// Returns how many of the stream's batches the epoch takes.
  std::int64_t begin_epoch(int target, const BatchStream& stream);
  void train_on(Batch& batch);
  EpochResult end_epoch(int target);

  // `advance` in other parts, for folds that share one checkpoint.
  void train_epoch(int target);
  EpochResult close_epoch(int target);
  [[nodiscard]] Checkpoint checkpoint() const;

 private:
  void restore(int fold);
  void mark_place();
  void notify(void (Callback::*hook)(TrainingState&));
  /// With the present weights.
  Plan& validation_plan();
  [[nodiscard]] Rng order_rng() const;
  [[nodiscard]] StreamOptions stream_options(const Rng& rng) const;

  const Regimen& regimen_;
  const DataSource& data_;
  Trial trial_;
  Resources resources_;
  std::unique_ptr<Engine> engine_;
  Learner learner_;
  std::unique_ptr<Plan> scoring_plan_;
  std::vector<std::unique_ptr<Callback>> callbacks_;
  Feed training_feed_;
  std::optional<Feed> validation_feed_;
  TrainingState state_;
  Bookmark bookmark_;
  /// Where the next epoch is taken up.
  Bookmark::Place place_;
  int epoch_ = 0;
  /// These two are the present epoch's.
  Rng dropout_rng_{0};
  Rng mixup_rng_{0};
  double loss_total_ = 0;
  double last_rate_ = 0;
};

}  // namespace vega::training
