#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plugins/trainer/checkpoint.hpp"
#include "plugins/trainer/frozen_plan.hpp"
#include "plugins/trainer/mixup.hpp"
#include "plugins/trainer/regimen.hpp"
#include "plugins/trainer/weight_average.hpp"

namespace vega::training {

/// A model's weights with their optimizer's state, and the step that improves both on all ranks.
class Learner {
 public:
  Learner(const Regimen& regimen, const Engine& engine, const Resources& resources);

  [[nodiscard]] Plan& plan() const { return *plan_; }
  /// If there is one, it is the model that is scored and saved.
  [[nodiscard]] const std::optional<WeightAverage>& average() const { return average_; }
  [[nodiscard]] double base_rate() const { return optimizer_->learning_rate(); }
  /// As `TrainingState::retune`.
  void retune(const Value& params);

  /// Every rank gets what rank 0 passes. State that is not this optimizer's starts afresh.
  void load(Checkpoint checkpoint);
  /// Leaves the epoch and the callbacks to the caller.
  [[nodiscard]] Checkpoint save() const;

  /// Returns the loss of all ranks' batches. If it is not finite, no weight moves.
  double step(const Batch& batch, const Rates& rates, const Rng& dropout_rng, const Rng& mixup_rng);
  /// After each step.
  void keep_average(const Progress& progress);
  /// Gives all ranks the same running statistics.
  void level_statistics();
  [[nodiscard]] bool is_finite() const;

 private:
  /// A loss's gradient for each of the model's outputs.
  class OutputGradients {
   public:
    std::span<const std::span<float>> fit(const Plan::Outputs& outputs);
    [[nodiscard]] const Plan::Outputs& read_only() const { return read_only_; }

   private:
    std::vector<std::vector<float>> values_;
    std::vector<std::span<float>> writable_;
    Plan::Outputs read_only_;
  };

  LossSum backpropagate(const Batch& given, const Rng& dropout_rng, const Rng& mixup_rng);
  /// Has the ranks begin to sum each whole bucket of gradients from `offset` on.
  void share_gradients(std::size_t offset);
  void apply(const Rates& rates, double gradient_scale);

  const Regimen& regimen_;
  Collective& ranks_;
  WeightLayout layout_;
  std::unique_ptr<Plan> plan_;
  /// The same plan, if some layers are frozen.
  FrozenPlan* frozen_;
  std::optional<Teacher> teacher_;
  std::optional<WeightAverage> average_;
  Device* device_;
  std::shared_ptr<const Optimizer> optimizer_;
  std::vector<Optimizer::Slot> slots_;
  /// The optimizer's state lies in one of these two, as the plan does.
  std::vector<float> host_state_;
  std::vector<DeviceArray> device_state_;
  std::int64_t steps_ = 0;
  /// Since the statistics were last levelled.
  std::int64_t samples_ = 0;
  /// In a step, the gradients before this have yet to be summed.
  std::size_t unshared_ = 0;
  Mixup mixup_;
  OutputGradients gradients_;
  OutputGradients partner_gradients_;
};

}  // namespace vega::training
