#pragma once

#include <optional>
#include <vector>

#include "pipesteps/pruning/redundancy.hpp"
#include "pipesteps/pruning/refit.hpp"

namespace vega::pruning {

/// Prunes one model, to any number of sizes, by what it does on training data.
class Pruner {
 public:
  Pruner(Model model, Calibration calibration, bool remove_branches = true);
  Pruner(const Pruner&) = delete;
  Pruner& operator=(const Pruner&) = delete;

  [[nodiscard]] const Graph& graph() const { return model_.graph; }
  [[nodiscard]] const Weights& weights() const { return model_.weights; }
  [[nodiscard]] const ChannelMap& map() const { return map_; }
  /// For each unit. Only the order within a group has a meaning.
  [[nodiscard]] const std::vector<double>& importance() const { return importance_; }

  /// The least `keep_flops` that is within reach.
  [[nodiscard]] double least_share() const;
  /// What to keep so that the outputs change least.
  [[nodiscard]] Selection choose(const PruneOptions& options);
  /// Cut, and refitted.
  [[nodiscard]] Model prune(const Selection& selection) const;

 private:
  void try_cuts();
  [[nodiscard]] Model mended(const Selection& selection, const Calibration& calibration,
                             const Effort& effort) const;

  Model model_;
  Calibration calibration_;
  ChannelMap map_;
  /// Those that may go.
  std::vector<Branch> branches_;
  std::optional<Redundancy> redundancy_;
  std::vector<double> importance_;
  /// As the squared error of one sample's outputs.
  Harms harms_;
  bool tried_cuts_ = false;
};

}  // namespace vega::pruning
