#include "vega/plugin.hpp"

#include "plugins/pth_importer/pth_file.hpp"
#include "vega/weights_file.hpp"

namespace vega::pth {
namespace {

class PthReader final : public WeightsReader {
 public:
  [[nodiscard]] bool recognises(std::string_view content) const override { return is_pth(content); }
  [[nodiscard]] Weights read(std::string_view content, const std::filesystem::path& /*file*/) const override {
    return read_pth(content);
  }
};

}  // namespace
}  // namespace vega::pth

VEGA_PLUGIN(registry) {
  registry.add<vega::WeightsReader, vega::pth::PthReader>("Pth", "A state dict from Python's torch.save.");
}
