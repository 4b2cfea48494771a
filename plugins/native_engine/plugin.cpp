#include "vega/plugin.hpp"
#include "native_plan.hpp"

namespace vega::native {
namespace {

class NativeEngine : public Engine {
 public:
  explicit NativeEngine(const Context& context) : factory_(context.factory) {}

  [[nodiscard]] std::unique_ptr<Plan> compile(const Graph& graph, const PlanOptions& options) const override {
    return native::compile(graph, options, factory_);
  }

 private:
  const ClassFactory& factory_;
};

}  // namespace
}  // namespace vega::native

VEGA_PLUGIN(registry) {
  registry.add<vega::Engine, vega::native::NativeEngine>(
      "Native", "Runs a graph on the CPU with vector kernels, Winograd convolution and fused passes.");
}
