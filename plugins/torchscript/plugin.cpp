#include "vega/plugin.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include <sstream>

#include "plugins/torchscript/script.hpp"
#include "vega/backend.hpp"
#include "vega/exporter.hpp"
#include "vega/files.hpp"
#include "vega/folding.hpp"

namespace vega::torchscript {
namespace {

at::Tensor view(const Tensor& tensor) {
  const at::ScalarType integers = tensor.dtype == DType::u8 ? at::kByte : at::kLong;
  return at::from_blob(const_cast<std::byte*>(tensor.bytes.data()), tensor.shape,
                       at::TensorOptions(tensor.dtype == DType::f32 ? at::kFloat : integers));
}

class ScriptExporter final : public Exporter {
 public:
  [[nodiscard]] std::string extension() const override { return ".pt"; }

  void write(const Model& model, const std::filesystem::path& file) const override {
    const Model folded = fold_for_inference(model);
    const Script script = write_script(folded);
    torch::jit::Module module(c10::QualifiedName("__torch__.Model"));
    module.register_attribute("training", c10::BoolType::get(), false);
    for (std::size_t i = 0; i < script.weights.size(); ++i)
      module.register_buffer(fmt::format("w{}", i), view(*script.weights[i]));
    module.define(script.source);
    std::ostringstream bytes;
    module.save(bytes);
    write_file(file, bytes.view());
  }
};

class ScriptSession final : public Session {
 public:
  explicit ScriptSession(const std::filesystem::path& file) : module_(torch::jit::load(file.string())) {}

  const Plan::Outputs& infer(const Batch& batch) override {
    const c10::InferenceMode no_gradients;
    // Profiling and fusing cost more than they could save in a few calls.
    const torch::jit::GraphOptimizerEnabledGuard plain(false);
    std::vector<c10::IValue> inputs;
    for (const Tensor& input : batch.inputs) {
      const at::Tensor rows = view(input).narrow(0, 0, batch.size);
      inputs.emplace_back(rows.dim() == 4 ? rows.permute({0, 3, 1, 2}).contiguous() : rows);
    }
    const c10::IValue result = module_.forward(std::move(inputs));
    results_.clear();
    outputs_.clear();
    for (const c10::IValue& item :
         result.isTuple() ? result.toTupleRef().elements().vec() : std::vector{result}) {
      const at::Tensor& tensor = item.toTensor();
      results_.push_back((tensor.dim() == 4 ? tensor.permute({0, 2, 3, 1}) : tensor).contiguous());
      outputs_.emplace_back(results_.back().const_data_ptr<float>(), results_.back().numel());
    }
    return outputs_;
  }

 private:
  torch::jit::Module module_;
  std::vector<at::Tensor> results_;
  Plan::Outputs outputs_;
};

class ScriptBackend final : public Backend {
 public:
  [[nodiscard]] std::unique_ptr<Session> load(const std::filesystem::path& file, const Graph& /*graph*/,
                                              const SessionOptions& options) const override {
    at::set_num_threads(options.threads);
    try {
      return std::make_unique<ScriptSession>(file);
    } catch (const c10::Error& error) {
      throw InputError(
          fmt::format("LibTorch cannot load {}: {}", file.string(), error.what_without_backtrace()));
    }
  }

  [[nodiscard]] std::string library() const override { return "libtorch " VEGA_PLUGIN_TORCH_VERSION; }
  [[nodiscard]] bool runs_code() const override { return true; }
};

}  // namespace
}  // namespace vega::torchscript

VEGA_PLUGIN(registry) {
  registry.add<vega::Exporter, vega::torchscript::ScriptExporter>(
      "TorchScript", "A module for torch.jit.load, with batch norm folded and a free batch size.");
  registry.add<vega::Backend, vega::torchscript::ScriptBackend>(
      "TorchScript", "Checks a TorchScript file that has just been written.");
}
