#include <algorithm>
#include <cmath>
#include <numbers>

#include "datasets/datasets.hpp"
#include "vega/dataset.hpp"
#include "vega/rng.hpp"

namespace vega::datasets {
namespace {

/// Bell-shaped with unit variance, and far quicker than a true normal: the sum of four uniform numbers.
float noise(Rng& rng) {
  const std::uint64_t bits = rng.next();
  const std::uint64_t sum =
      (bits & 0xffffU) + ((bits >> 16U) & 0xffffU) + ((bits >> 32U) & 0xffffU) + (bits >> 48U);
  return static_cast<float>(static_cast<int>(sum) - 0x1fffe) * (std::numbers::sqrt3_v<float> / 0x10000);
}

/// A sample is noise plus its class's pattern, or plus one pattern times the value to predict.
class Synthetic final : public Dataset {
 public:
  struct Params {
    Shape shape{32};
    std::int64_t classes = 10;
    std::string task = "classification";
    std::string dtype = "float32";
    std::int64_t train_size = 1024;
    std::int64_t val_size = 256;
    std::int64_t test_size = 256;
    std::int64_t seed = 0;

    void describe(Schema& s) {
      s.field("shape", shape, "Of one sample, such as [32] or [3, 32, 32].").at_least(1);
      s.field("classes", classes, "The number of classes.").at_least(2);
      s.field("task", task, "Regression predicts one value.").one_of({"classification", "regression"});
      s.field("dtype", dtype, "With uint8, samples are bytes, as images are.").one_of({"float32", "uint8"});
      s.field("train_size", train_size, "Training samples.").at_least(1);
      s.field("val_size", val_size, "Validation samples. With 0 they are drawn from training.").at_least(0);
      s.field("test_size", test_size, "Test samples.").at_least(0);
      s.field("seed", seed, "Decides the patterns and the samples.");
    }
  };

  explicit Synthetic(Params params)
      : params_(std::move(params)), labelled_(params_.task == "classification") {
    constexpr double kMostPatternNumbers = 1 << 28;
    auto numbers = static_cast<double>(outputs());
    for (const std::int64_t extent : params_.shape) numbers *= static_cast<double>(extent);
    if (params_.shape.empty()) throw ParameterError("shape", "expected one or more sizes");
    if (numbers > kMostPatternNumbers) {
      throw ParameterError("shape", "a sample's size times the number of classes must be at most 2^28");
    }
  }

  [[nodiscard]] Signature signature() const override {
    return {.inputs = {{"input", params_.dtype == "uint8" ? DType::u8 : DType::f32, params_.shape}},
            .task = labelled_ ? Task::classification : Task::regression,
            .outputs = outputs()};
  }

  [[nodiscard]] std::int64_t size(Split split) const override {
    if (split == Split::train) return params_.train_size;
    return split == Split::val ? params_.val_size : params_.test_size;
  }

  void load() override {
    // Strong enough for a good model to be nearly always right, at any size.
    const std::int64_t count = element_count(params_.shape);
    const double strength = std::max(0.5, 4.5 / std::sqrt(static_cast<double>(count)));
    Rng rng = Rng(params_.seed).derive("patterns");
    patterns_.resize(outputs());
    for (std::vector<float>& pattern : patterns_) {
      pattern.resize(count);
      if (params_.shape.size() == 3) {
        draw_stripes(pattern, rng);
      } else {
        std::ranges::generate(pattern, [&] { return static_cast<float>(rng.normal()); });
      }
      for (float& value : pattern) value *= static_cast<float>(strength);
    }
  }

  void read(Split split, std::int64_t index, const Sample& sample) const override {
    Rng rng = Rng(params_.seed).derive(static_cast<std::uint64_t>(split)).derive(index);
    const std::int64_t label = rng.below(outputs());
    const float weight = labelled_ ? 1 : static_cast<float>(rng.normal());
    if (labelled_) {
      sample.set_label(label);
    } else {
      sample.targets()[0] = weight;
    }
    const auto value = [&](float pattern) { return (weight * pattern) + noise(rng); };
    if (params_.dtype == "uint8") {
      std::ranges::transform(patterns_[label], sample.input<std::uint8_t>().begin(), [&](float pattern) {
        return static_cast<std::uint8_t>(std::clamp(128 + (40 * value(pattern)), 0.0F, 255.0F));
      });
    } else {
      std::ranges::transform(patterns_[label], sample.input().begin(), value);
    }
  }

 private:
  [[nodiscard]] std::int64_t outputs() const { return labelled_ ? params_.classes : 1; }

  /// A tint and stripes in each channel, which a convolution can tell apart even after global pooling.
  void draw_stripes(std::span<float> pattern, Rng& rng) const {
    const std::int64_t channels = params_.shape[0];
    const std::int64_t width = params_.shape[2];
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const double tint = 0.7 * rng.normal();
      const double down = rng.uniform(-2, 2);
      const double across = rng.uniform(-2, 2);
      const double phase = rng.uniform(0, 2 * std::numbers::pi);
      for (std::int64_t y = 0; y < params_.shape[1]; ++y) {
        for (std::int64_t x = 0; x < width; ++x) {
          const double angle = phase + (down * static_cast<double>(y)) + (across * static_cast<double>(x));
          pattern[(((y * width) + x) * channels) + channel] = static_cast<float>(tint + std::cos(angle));
        }
      }
    }
  }

  Params params_;
  bool labelled_;
  std::vector<std::vector<float>> patterns_;
};

}  // namespace

void add_synthetic(Registry& registry) {
  registry.add<Dataset, Synthetic>("Synthetic", "Generated samples of any shape that a model can learn.");
}

}  // namespace vega::datasets
