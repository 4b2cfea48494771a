// ToTensor, and the transforms that are meant to follow it.

#include <algorithm>
#include <cstring>

#include "datasets/datasets.hpp"
#include "datasets/transforms/arguments.hpp"

namespace vega::datasets {
namespace {

class ToTensor final : public Rescaling {
 public:
  [[nodiscard]] std::vector<Line> lines(const ImageFormat& input) const override {
    return {{.scale = input.dtype == DType::u8 ? 1.0 / 255 : 1.0}};
  }
};

class Normalize final : public Rescaling {
 public:
  struct Params {
    std::vector<double> mean;
    std::vector<double> deviation;

    void describe(Schema& s) {
      s.field("mean", mean, "What to subtract: one value, or one for each channel.").required();
      s.field("std", deviation, "What then to divide by.").required().above(0);
      s.ignored({"inplace"});
    }
  };

  explicit Normalize(Params params) : params_(std::move(params)) {}

  [[nodiscard]] std::vector<Line> lines(const ImageFormat& input) const override {
    if (input.dtype == DType::u8) throw InputError("it takes floats, so ToTensor must come before it");
    const auto pick = [&](const char* key, const std::vector<double>& values, int channel) {
      if (values.size() == 1 || std::ssize(values) == input.channels) return values[channel % values.size()];
      throw InputError(Origin{}, "'{}' has {} values, but the samples have {} channel{}", key, values.size(),
                       input.channels, input.channels == 1 ? "" : "s");
    };
    std::vector<Line> lines(input.channels);
    for (int channel = 0; channel < input.channels; ++channel) {
      const double scale = 1 / pick("std", params_.deviation, channel);
      lines[channel] = {scale, -pick("mean", params_.mean, channel) * scale};
    }
    return lines;
  }

 private:
  Params params_;
};

class Cutout final : public Augmentation {
 public:
  struct Params {
    int length = 0;

    void describe(Schema& s) {
      s.field("length", length, "Half the side of the square.").required().at_least(0).at_most(kLongestSide);
    }
  };

  explicit Cutout(Params params) : length_(params.length) {}

  [[nodiscard]] bool works_in_place() const override { return true; }

  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    if (out.data != in.data) std::memcpy(out.data, in.data, in.bytes());
    const auto around = [&](int extent) {
      const auto centre = static_cast<int>(rng.below(extent));
      return std::pair(std::max(centre - length_, 0), std::min(centre + length_, extent));
    };
    const auto [top, bottom] = around(in.height);
    const auto [left, right] = around(in.width);
    const std::size_t pixel = in.pixel_bytes();
    for (int y = top; y < bottom; ++y) {
      std::memset(out.data + (((y * in.width) + left) * pixel), 0, (right - left) * pixel);
    }
  }

 private:
  int length_;
};

}  // namespace

void add_tensor_transforms(Registry& registry) {
  registry.add<Transform, ToTensor>("ToTensor", "Turns bytes into floats in [0, 1].");
  registry.add<Transform, Normalize>("Normalize", "Subtracts a mean and divides by a deviation.");
  registry.add<Transform, Cutout>("Cutout", "Sets a square at a random place to zero.");
}

}  // namespace vega::datasets
