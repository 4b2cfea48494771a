#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "pipesteps/pruning/matrix.hpp"
#include "vega/data_source.hpp"
#include "vega/engine.hpp"
#include "vega/model.hpp"

namespace vega::pruning {

/// The training samples that models are watched on, and what runs them.
struct Calibration {
  /// Without a `count`, as many as a model with this graph can get through in about a second.
  static Calibration draw(const ClassFactory& factory, const DataSource& data, const Graph& graph,
                          std::optional<std::int64_t> count, const Rng& rng, int threads);

  [[nodiscard]] std::int64_t samples() const;
  /// The batches at one end that hold about `count` samples, or all.
  [[nodiscard]] Calibration first(std::int64_t count) const;
  [[nodiscard]] Calibration last(std::int64_t count) const;
  /// Ready to run, with the graph's share of `weights`.
  [[nodiscard]] std::unique_ptr<Plan> compile(const Graph& graph, const Weights& weights,
                                              bool training = false) const;

  std::shared_ptr<const Engine> engine;
  /// They have no targets, and all but the last are of one size.
  std::vector<Batch> batches;
  Rng rng{0};
  int threads = 1;
};

/// A pixel of a sample of a batch. Flat features count as one pixel.
struct Site {
  int batch = 0;
  int sample = 0;
  Index pixel = 0;
};

/// About `count` sites of a node of this shape, spread evenly over the samples; or all that there are.
std::vector<Site> draw_sites(const Calibration& calibration, const Shape& shape, Index count, Rng rng);

/// The output of a node, by batch.
using Output = std::vector<Tensor>;

/// A row for each site, and a column for each of `channels`.
Matrix gather(const Output& output, const Shape& shape, std::span<const Site> sites,
              std::span<const Index> channels);

/// Runs a model piece by piece, and holds only the outputs that later pieces need. The weights of a node may
/// be changed until it has run.
class Activations {
 public:
  Activations(const Model& model, const Calibration& calibration);

  /// Says that `node` will be asked for once more, so that its output is held until then.
  void reserve(NodeId node) { ++reserved_[node]; }
  /// It must be reserved, or have a reader that has not run. It is valid until the next call.
  const Output& of(NodeId node);

 private:
  [[nodiscard]] bool is_needed(NodeId node) const;
  void run(const std::vector<NodeId>& nodes);

  const Model& model_;
  const Calibration& calibration_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<bool> done_;
  std::vector<int> reserved_;
  std::map<NodeId, Output> outputs_;
};

}  // namespace vega::pruning
