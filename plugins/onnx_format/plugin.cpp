#include "vega/plugin.hpp"

#include "plugins/onnx_format/lifting.hpp"
#include "plugins/onnx_format/lowering.hpp"
#include "vega/exporter.hpp"
#include "vega/importer.hpp"
#include "vega/weights_file.hpp"

namespace vega::onnx_format {
namespace {

class OnnxExporter final : public Exporter {
 public:
  using Params = ExportOptions;
  explicit OnnxExporter(Params params) : options_(std::move(params)) {}

  [[nodiscard]] std::string extension() const override { return ".onnx"; }
  void write(const Model& model, const std::filesystem::path& file) const override {
    write_document(lower(model, options_), file);
  }

 private:
  ExportOptions options_;
};

class OnnxImporter final : public Importer {
 public:
  [[nodiscard]] Model read(const std::filesystem::path& file, const Shape& sample) const override {
    try {
      return Lifter(file).run(sample);
    } catch (const InputError& error) {
      throw InputError(Origin{file.string()}, "{}", error.what());
    }
  }
};

class OnnxWeights final : public WeightsReader {
 public:
  /// A model's first field is its version, a small number.
  [[nodiscard]] bool recognises(std::string_view content) const override {
    return content.starts_with('\x08');
  }
  [[nodiscard]] Weights read(std::string_view /*content*/, const std::filesystem::path& file) const override {
    return Lifter(file).run({}).weights;
  }
};

}  // namespace
}  // namespace vega::onnx_format

VEGA_PLUGIN(registry) {
  registry.add<vega::Exporter, vega::onnx_format::OnnxExporter>(
      "Onnx", "ONNX, with batch norm folded and a free batch size.");
  registry.add<vega::Importer, vega::onnx_format::OnnxImporter>("Onnx", "An ONNX classifier or regressor.");
  registry.add<vega::WeightsReader, vega::onnx_format::OnnxWeights>("Onnx", "The weights of an ONNX model.");
}
