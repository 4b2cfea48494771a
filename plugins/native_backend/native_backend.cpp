// The native format: the weights in a safetensors file, for the Native engine to run.

#include "vega/backend.hpp"
#include "vega/class_factory.hpp"
#include "vega/model.hpp"

namespace vega {
namespace {

class NativeBackend final : public Backend {
 public:
  explicit NativeBackend(const Context& context) : factory_(context.factory) {}

  [[nodiscard]] std::unique_ptr<Session> load(const std::filesystem::path& file, const Graph& graph,
                                              const SessionOptions& options) const override {
    return make_session(*factory_.create<Engine>({"Native", {}}), graph,
                        select_weights(graph, read_safetensors(file).tensors, file), options);
  }

  [[nodiscard]] std::string library() const override { return "vega " VEGA_VERSION; }

 private:
  const ClassFactory& factory_;
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::Backend, vega::NativeBackend>("Native",
                                                   "Runs safetensors weights in the Native engine.");
}
