#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vega/batch.hpp"
#include "vega/component.hpp"
#include "vega/device.hpp"
#include "vega/graph.hpp"
#include "vega/rng.hpp"

namespace vega {

class Plan;

/// Where each weight lies in a plan's two flat arrays: the parameters (whose gradients lie likewise) and the
/// running statistics. Weights follow the order of nodes, each starting at a multiple of 16 floats, with
/// zeros between. Four-dimensional ones are channels-last: output, row, column, input.
class WeightLayout {
 public:
  explicit WeightLayout(const Graph& graph);

  /// Of `graph.node(node).weights[index]`, among the parameters if it is trainable, else the statistics.
  [[nodiscard]] std::size_t offset(NodeId node, std::size_t index) const;
  [[nodiscard]] std::size_t parameter_size() const { return parameter_size_; }
  [[nodiscard]] std::size_t statistic_size() const { return statistic_size_; }

  /// Between PyTorch's layout and a plan of this graph.
  void pack(const Weights& weights, Plan& plan) const;
  [[nodiscard]] Weights unpack(Plan& plan) const;
  /// The same for one flat array: that of the trainable weights or their gradients, or that of the others.
  void pack(const Weights& weights, bool trainable, std::span<float> flat) const;
  [[nodiscard]] Weights unpack(std::span<const float> flat, bool trainable) const;

 private:
  struct Entry {
    WeightSpec spec;
    std::size_t offset;
  };
  std::vector<std::vector<Entry>> nodes_;
  std::size_t parameter_size_ = 0;
  std::size_t statistic_size_ = 0;
};

struct PlanOptions {
  /// The largest batch that will come.
  std::int64_t batch_size = 1;
  int threads = 1;
  /// Without it, only `infer` may be called.
  bool training = true;
  /// `cpu`, or `cuda:N`.
  std::string device = "cpu";
  /// Lets convolutions and linear layers compute in bfloat16, in an engine that `has_mixed_precision`.
  bool mixed_precision = false;
};

/// A model that is ready to infer, for one thread at a time. Outputs hold one row for each sample, are dense
/// and channels-last, and stay valid until the next call.
class Session {
 public:
  using Outputs = std::vector<std::span<const float>>;
  virtual ~Session();

  virtual const Outputs& infer(const Batch& batch) = 0;
};

/// A graph made ready to run, with its buffers, whose weights can be changed and trained.
class Plan : public Session {
 public:
  ~Plan() override;

  /// As `WeightLayout` says. The caller may change parameters and statistics between calls.
  virtual std::span<float> parameters() = 0;
  virtual std::span<float> gradients() = 0;
  virtual std::span<float> statistics() = 0;
  /// Null for a plan in host memory. Otherwise each of the spans above is a copy, which is fetched when it is
  /// asked for and written back at the plan's next other call.
  virtual Device* device();

  /// A training pass: it updates the running statistics, and `rng` alone decides what dropout drops. Batch
  /// norm over a single value for each channel takes its variance as zero and leaves the statistics alone.
  /// `batch` must stay as it is until `backward` has returned.
  virtual const Outputs& forward(const Batch& batch, const Rng& rng) = 0;
  /// Overwrites the gradients, given those of the last `forward`'s outputs.
  virtual void backward(const Outputs& output_gradients) = 0;
  /// `backward` may call this now and then, with an offset from which on the gradients are final.
  std::function<void(std::size_t)> on_gradients_final;

  /// Must be called before `infer` whenever the weights have changed, so that folded copies are renewed.
  virtual void prepare_inference() = 0;
};

/// One node, for an engine that has no kernel of its own for it. Buffers are dense, channels-last and on the
/// host; weights lie as in `WeightLayout`.
class NodeKernel {
 public:
  struct Buffers {
    std::vector<float*> inputs;
    std::vector<float*> weights;
    float* output = nullptr;
  };
  virtual ~NodeKernel();

  virtual void forward(std::int64_t batch_size, const Buffers& values, bool training, const Rng& rng) = 0;
  /// After a training `forward`, whose buffers must be unchanged: reads `gradients.output`, and overwrites
  /// the others that are not null.
  virtual void backward(const Buffers& gradients) = 0;
};

/// Runs graphs. The graph must outlive what is compiled from it; the engine need not.
class Engine : public Component {
 public:
  static constexpr std::string_view kKind = "engine";
  ~Engine() override;

  [[nodiscard]] virtual std::unique_ptr<Plan> compile(const Graph& graph,
                                                      const PlanOptions& options) const = 0;
  /// Compiled, with these weights in place, and ready to infer.
  [[nodiscard]] std::unique_ptr<Plan> load(const Graph& graph, const Weights& weights,
                                           const PlanOptions& options) const;
  /// Null from an engine that does not serve others.
  [[nodiscard]] virtual std::unique_ptr<NodeKernel> compile_node(const Graph& graph, NodeId node,
                                                                 const PlanOptions& options) const;
  /// The GPUs that this process can see and this engine can use.
  [[nodiscard]] virtual int gpu_count() const;
  [[nodiscard]] virtual bool has_mixed_precision() const;
};

}  // namespace vega
