#include <malloc.h>

#include <climits>

#include "plugins/torch_engine/plan.hpp"
#include "vega/plugin.hpp"

namespace vega::torch_engine {
namespace {

/// LibTorch allocates every activation anew. Left alone, glibc would hand those pages back to the system
/// after each step, and fault them in again at the next.
void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int kLargestAllowed = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestAllowed);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}

class TorchEngine final : public Engine {
 public:
  struct Params {
    bool as_device = false;
    void describe(Schema& s) {
      s.field("as_device", as_device, "Treat the CPU as a GPU is treated, to test that path without one.");
    }
  };

  explicit TorchEngine(Params params) : params_(params) {}

  [[nodiscard]] std::unique_ptr<Plan> compile(const Graph& graph, const PlanOptions& options) const override {
    keep_freed_memory();
    use_threads(options.threads);
    return make_plan(graph, options, params_.as_device);
  }

  [[nodiscard]] std::unique_ptr<NodeKernel> compile_node(const Graph& graph, NodeId node,
                                                         const PlanOptions& options) const override {
    keep_freed_memory();
    use_threads(options.threads);
    return make_kernel(graph, node);
  }

  [[nodiscard]] int gpu_count() const override { return visible_gpus(); }
  [[nodiscard]] bool has_mixed_precision() const override { return true; }

 private:
  Params params_;
};

}  // namespace
}  // namespace vega::torch_engine

VEGA_PLUGIN(registry) {
  registry.add<vega::Engine, vega::torch_engine::TorchEngine>(
      "Torch", "Runs graphs with LibTorch: channels-last oneDNN on the CPU, cuDNN on a GPU.");
}
