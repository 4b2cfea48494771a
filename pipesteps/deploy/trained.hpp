#pragma once

// The trained models that the steps here start from.

#include "pipesteps/support/inputs.hpp"
#include "pipesteps/support/setup.hpp"

namespace vega::deploy {

/// In the metadata of a weights file: the Onnx exporter's parameters that make them int8, as JSON. It thus
/// follows the weights, and ends with them when they are trained on.
constexpr const char* kInt8Key = "int8";

/// A recipe's data and model, without its trainer.
class Trained {
 public:
  /// With a `cache` folder the data is opened too.
  Trained(const ClassFactory& factory, const steps::Recipe& recipe, const std::filesystem::path& cache = {})
      : setup_(factory, recipe, cache, /*with_trainer=*/false) {}

  [[nodiscard]] const steps::Setup& setup() const { return setup_; }
  [[nodiscard]] const DataSource& data() const { return *setup_.context().data; }
  [[nodiscard]] const Graph& graph() const { return *setup_.context().graph; }
  [[nodiscard]] Weights weights() const { return setup_.starting_weights(); }
  /// What `kInt8Key` holds, or null.
  [[nodiscard]] Value int8() const;

 private:
  steps::Setup setup_;
};

/// As `find_inputs`, for a step that does not train: it is an InputError if a model lacks weights or data.
/// With `state`, data that the step does not name is split as it was for the model's training.
std::vector<steps::Input> find_trained(const StepContext& step, const steps::InputParams& params,
                                       const TaskState* state = nullptr);

}  // namespace vega::deploy
