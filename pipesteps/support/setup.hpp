#pragma once

#include <memory>
#include <optional>

#include "pipesteps/support/recipe.hpp"
#include "vega/task_state.hpp"
#include "vega/trainer.hpp"

namespace vega::steps {

/// The data, graph and trainer of a recipe. Making one checks the recipe, in the very way that a worker uses
/// it.
class Setup {
 public:
  /// With a `cache` folder the data is opened too. Without its trainer, `trainer()` must not be called.
  Setup(const ClassFactory& factory, Recipe recipe, const std::filesystem::path& cache = {},
        bool with_trainer = true);
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] ModelContext context() const {
    return {factory_, data_.get(), graph_ ? &*graph_ : nullptr, recipe_.in_search};
  }
  [[nodiscard]] const Trainer& trainer() const { return *trainer_; }

  /// The recipe's weights, cut as its `_arch_params` say, and refitted if the data is open. Those that are
  /// to be fresh may be absent.
  [[nodiscard]] Weights starting_weights() const;
  /// `flops` in billions of multiply-accumulates and `params` in thousands, which are Vega's units.
  [[nodiscard]] Metrics costs() const;
  /// What a later step gets, with stand-ins for the weights.
  [[nodiscard]] Handover handover(TrialId id, const std::string& origin_step) const;

 private:
  const ClassFactory& factory_;
  Recipe recipe_;
  bool data_is_open_;
  std::unique_ptr<DataSource> data_;
  /// Only if `_arch_params` have changed it.
  std::optional<Graph> original_;
  std::optional<Graph> graph_;
  std::unique_ptr<Trainer> trainer_;
};

std::map<std::string, Shape> weight_shapes(const Graph& graph);

}  // namespace vega::steps
