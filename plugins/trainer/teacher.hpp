#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "vega/engine.hpp"
#include "vega/loss.hpp"
#include "vega/schema.hpp"

namespace vega::training {

/// The keys under `trainer.teacher`.
struct TeacherParams {
  Value description;
  std::filesystem::path weights;
  double share = 0.5;
  double temperature = 2;

  void describe(Schema& s);
};

/// A trained model whose outputs a student learns to give.
class Teacher {
 public:
  /// The arguments must outlive it.
  Teacher(const TeacherParams& params, const Graph& graph, Task task, const Engine& engine,
          PlanOptions options);

  /// Blends the loss against the teacher into `loss`, the one against the targets, and into its gradients.
  void blend(const Batch& batch, std::span<const float> student, LossSum& loss,
             std::span<const std::span<float>> gradients);

 private:
  /// These return one sample's loss, and leave its gradient in `slope_`.
  double divergence(std::span<const float> student, std::span<const float> teacher);
  double squared_error(std::span<const float> student, std::span<const float> teacher);

  const TeacherParams& params_;
  Task task_;
  std::unique_ptr<Plan> plan_;
  std::vector<double> slope_;
};

}  // namespace vega::training
