#include <onnxruntime_cxx_api.h>

#include "vega/backend.hpp"
#include "vega/plugin.hpp"

namespace vega {
namespace {

/// Never destroyed, since a session may outlive this library's statics. Its errors arrive as exceptions.
const Ort::Env& environment() {
  static const Ort::Env& env = (new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "vega"))->DisableTelemetryEvents();
  return env;
}

Ort::SessionOptions settings_for(const SessionOptions& options) {
  Ort::SessionOptions settings;
  settings.SetIntraOpNumThreads(options.threads);
  settings.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  // Without it, int8 sums saturate on x86 processors that lack VNNI.
  settings.AddConfigEntry("session.x64quantprecision", "1");
  return settings;
}

ONNXTensorElementDataType element_type(DType dtype) {
  if (dtype == DType::f32) return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  return dtype == DType::i64 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 : ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8;
}

/// Whether channels-last differs from PyTorch's order.
bool needs_transposing(const Shape& shape) { return shape.size() == 3 && shape[0] > 1; }

class OnnxSession final : public Session {
 public:
  OnnxSession(const std::filesystem::path& file, const Graph& graph, const SessionOptions& options)
      : graph_(graph),
        session_(environment(), file.c_str(), settings_for(options)),
        specs_(input_specs(graph)),
        input_names_(session_.GetInputNames()),
        output_names_(session_.GetOutputNames()),
        transposed_inputs_(specs_.size()),
        results_(output_names_.size()),
        transposed_results_(output_names_.size()),
        outputs_(output_names_.size()) {
    if (input_names_.size() != specs_.size() || output_names_.size() != graph.outputs().size())
      throw InputError(fmt::format("{} has other inputs or outputs than its description", file.string()));
  }

  const Plan::Outputs& infer(const Batch& batch) override {
    std::vector<Ort::Value> inputs;
    std::vector<Ort::Value> outputs;
    inputs.reserve(specs_.size());
    for (std::size_t i = 0; i < specs_.size(); ++i) inputs.push_back(input(batch, i));
    for (std::size_t i = 0; i < results_.size(); ++i) {
      results_[i].resize(batch.size * element_count(output_shape(i)));
      outputs.push_back(view(results_[i].data(), DType::f32, batch.size, output_shape(i)));
    }
    session_.Run(Ort::RunOptions(nullptr), c_strings(input_names_).data(), inputs.data(), inputs.size(),
                 c_strings(output_names_).data(), outputs.data(), outputs.size());
    for (std::size_t i = 0; i < results_.size(); ++i) {
      outputs_[i] = results_[i];
      const Shape& shape = output_shape(i);
      if (!needs_transposing(shape)) continue;
      transposed_results_[i].resize(results_[i].size());
      transpose_samples(results_[i], transposed_results_[i], shape[0], shape[1] * shape[2]);
      outputs_[i] = transposed_results_[i];
    }
    return outputs_;
  }

 private:
  static std::vector<const char*> c_strings(const std::vector<std::string>& names) {
    std::vector<const char*> pointers;
    pointers.reserve(names.size());
    for (const std::string& name : names) pointers.push_back(name.c_str());
    return pointers;
  }

  [[nodiscard]] const Shape& output_shape(std::size_t index) const {
    return graph_.node(graph_.outputs()[index]).shape;
  }

  Ort::Value view(const void* data, DType dtype, std::int64_t count, Shape shape) const {
    shape.insert(shape.begin(), count);
    return Ort::Value::CreateTensor(memory_, const_cast<void*>(data), element_count(shape) * size_of(dtype),
                                    shape.data(), shape.size(), element_type(dtype));
  }

  Ort::Value input(const Batch& batch, std::size_t index) {
    const InputSpec& spec = specs_[index];
    const void* data = batch.inputs[index].bytes.data();
    if (needs_transposing(spec.shape)) {
      std::vector<float>& copy = transposed_inputs_[index];
      copy.resize(batch.size * element_count(spec.shape));
      transpose_samples(batch.inputs[index].as<float>().first(copy.size()), copy,
                        spec.shape[1] * spec.shape[2], spec.shape[0]);
      data = copy.data();
    }
    return view(data, spec.dtype, batch.size, spec.shape);
  }

  const Graph& graph_;
  Ort::Session session_;
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  std::vector<InputSpec> specs_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  std::vector<std::vector<float>> transposed_inputs_;
  std::vector<std::vector<float>> results_;
  std::vector<std::vector<float>> transposed_results_;
  Plan::Outputs outputs_;
};

class OnnxRuntime final : public Backend {
 public:
  [[nodiscard]] std::unique_ptr<Session> load(const std::filesystem::path& file, const Graph& graph,
                                              const SessionOptions& options) const override {
    try {
      return std::make_unique<OnnxSession>(file, graph, options);
    } catch (const Ort::Exception& error) {
      throw InputError(fmt::format("ONNX Runtime cannot load {}: {}", file.string(), error.what()));
    }
  }

  [[nodiscard]] std::string library() const override { return "onnxruntime " + Ort::GetVersionString(); }
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::Backend, vega::OnnxRuntime>("OnnxRuntime", "Runs ONNX files on the CPU.");
}
