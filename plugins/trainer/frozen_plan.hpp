#pragma once

#include <memory>
#include <vector>

#include "vega/engine.hpp"
#include "vega/value.hpp"

namespace vega::training {

/// For each node, whether `trainer.freeze` holds it still; empty if it holds none.
std::vector<bool> frozen_nodes(const Graph& graph, const Value& freeze);

/// Runs a model's frozen layers as in inference, and trains the rest on what they give. Its arrays are the
/// whole model's, in host memory.
class FrozenPlan final : public Plan {
 public:
  FrozenPlan(const Graph& graph, const std::vector<bool>& frozen, const Engine& engine, PlanOptions options);

  std::span<float> parameters() override { return parameters_; }
  std::span<float> gradients() override { return gradients_; }
  std::span<float> statistics() override { return statistics_; }
  const Outputs& forward(const Batch& batch, const Rng& rng) override;
  void backward(const Outputs& output_gradients) override;
  void prepare_inference() override;
  const Outputs& infer(const Batch& batch) override { return tail_.plan->infer(features(batch)); }

  /// Undoes what weight decay has done to the frozen layers since `forward`.
  void hold_still();

 private:
  struct Place {
    std::size_t in_whole;
    std::size_t in_part;
    std::size_t size;
  };
  struct Part {
    Graph graph;
    std::unique_ptr<Plan> plan;
    std::vector<Place> parameters;
    std::vector<Place> statistics;

    void compile(const Graph& whole, const Engine& engine, const PlanOptions& options);
  };
  /// One of the tail's inputs: an input of the model, or an output of the trunk.
  struct Source {
    bool from_batch;
    std::size_t position;
  };

  static void copy_in(std::span<const float> whole, std::span<float> part, const std::vector<Place>& places);
  static void copy_out(std::span<float> whole, std::span<const float> part, const std::vector<Place>& places);
  void split(const Graph& graph, const std::vector<bool>& frozen);
  const Batch& features(const Batch& batch);

  std::vector<float> parameters_;
  std::vector<float> gradients_;
  std::vector<float> statistics_;
  Part trunk_;
  Part tail_;
  std::vector<Source> sources_;
  Batch features_;
};

}  // namespace vega::training
