#include <algorithm>

#include "vega/plugin.hpp"
#include "vega/weights_file.hpp"

namespace {

/// Reads what Python writes with `json.dump({name: tensor.tolist() for ...}, file)`.
class JsonWeights final : public vega::WeightsReader {
 public:
  [[nodiscard]] bool recognises(std::string_view content) const override { return content.starts_with('{'); }

  [[nodiscard]] vega::Weights read(std::string_view content,
                                   const std::filesystem::path& /*file*/) const override {
    const vega::Value document = vega::parse_json(content);
    vega::Weights weights;
    for (const auto& [name, nested] : document.as_map()) {
      vega::Shape shape;
      for (const vega::Value* at = &nested; at->is_list() && !at->as_list().empty();
           at = at->as_list().data())
        shape.push_back(std::ssize(at->as_list()));
      std::vector<float> numbers;
      collect(name, nested, shape, numbers);
      vega::Tensor& tensor = weights[name] = vega::Tensor(vega::DType::f32, shape);
      std::ranges::copy(numbers, tensor.as<float>().begin());
    }
    return weights;
  }

 private:
  static void collect(const std::string& name, const vega::Value& nested, std::span<const std::int64_t> shape,
                      std::vector<float>& numbers) {
    if (shape.empty() ? !nested.is_number() : !nested.is_list() || std::ssize(nested.as_list()) != shape[0])
      throw vega::InputError(fmt::format("{} is no rectangular array of numbers", name));
    if (shape.empty()) return numbers.push_back(static_cast<float>(nested.as_double()));
    for (const vega::Value& item : nested.as_list()) collect(name, item, shape.subspan(1), numbers);
  }
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::WeightsReader, JsonWeights>("MyClass", "Nested lists in a JSON map.");
}
