#include <algorithm>
#include <cctype>

#include "vega/exporter.hpp"
#include "vega/files.hpp"
#include "vega/plugin.hpp"

namespace {

/// The weights as C arrays, for firmware that has no file system.
class CHeader final : public vega::Exporter {
 public:
  [[nodiscard]] std::string extension() const override { return ".h"; }

  void write(const vega::Model& model, const std::filesystem::path& file) const override {
    constexpr int kPerLine = 6;
    std::string text = "/* In PyTorch's layout, row by row. */\n#pragma once\n";
    for (const auto& [name, tensor] : model.weights) {
      std::string identifier = "model_" + name;
      std::ranges::replace_if(
          identifier, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
      text +=
          fmt::format("\n/* {} */\nstatic const float {}[] = {{", vega::to_string(tensor.shape), identifier);
      int count = 0;
      // Nine digits bring every float back exactly.
      for (const float value : tensor.as<float>())
        text += fmt::format("{}{:.8e}f,", count++ % kPerLine == 0 ? "\n  " : " ", value);
      text += "\n};\n";
    }
    vega::write_file(file, text);
  }
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Exporter, CHeader>("MyClass", "The weights as arrays in a C header.");
}
