#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vega/graph.hpp"
#include "vega/optimizer.hpp"

namespace vega::training {

/// All that a training goes on from. Randomness and the schedule follow from the epoch.
struct Checkpoint {
  /// The epochs that it has had.
  int epoch = 0;
  Weights weights;
  /// What training goes on from, if `weights` are a running mean.
  Weights unaveraged;
  std::string optimizer;
  std::int64_t optimizer_steps = 0;
  /// By slot, each flat as `WeightLayout` says.
  Weights optimizer_state;
  /// A list of what each callback saved.
  Value callbacks;

  /// Whether it has all the state that this optimizer needs.
  [[nodiscard]] bool suits(const std::string& name, const std::vector<Optimizer::Slot>& slots) const;
};

/// Moves the checkpoint of each fold, of which most trainings have one, into a new file. Returns its name.
std::string write_checkpoint(const std::filesystem::path& folder, const Graph& graph,
                             std::span<Checkpoint> folds);
/// A file that is damaged, or that was made for another graph, is an InputError. `graph` may be null.
Checkpoint read_checkpoint(const std::filesystem::path& file, const Graph* graph, int fold = 0);
/// `path` itself, or the checkpoint with the most epochs if it is a folder.
std::filesystem::path find_checkpoint(const std::filesystem::path& path);

}  // namespace vega::training
