#include "vega/plugin.hpp"
#include "vega/transform.hpp"

namespace {

class GaussianNoise final : public vega::Augmentation {
 public:
  struct Params {
    double deviation = 0.1;
    void describe(vega::Schema& s) { s.field("std", deviation, "Of the noise.").at_least(0); }
  };
  explicit GaussianNoise(Params params) : deviation_(params.deviation) {}

  [[nodiscard]] vega::ImageFormat output(const vega::ImageFormat& input) const override {
    if (input.dtype != vega::DType::f32)
      throw vega::InputError("MyClass needs floats; put it after ToTensor");
    return input;
  }
  [[nodiscard]] bool works_in_place() const override { return true; }

  void apply(const vega::ImageIn& in, const vega::ImageOut& out, vega::Rng& rng) const override {
    const auto* from = reinterpret_cast<const float*>(in.data);
    auto* to = reinterpret_cast<float*>(out.data);
    for (std::size_t i = 0; i < in.elements(); ++i)
      to[i] = from[i] + static_cast<float>(deviation_ * rng.normal());
  }

 private:
  double deviation_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Transform, GaussianNoise>("MyClass", "Adds Gaussian noise in training.");
}
