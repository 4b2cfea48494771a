#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "datasets/datasets.hpp"
#include "datasets/transforms/arguments.hpp"
#include "datasets/transforms/pixels.hpp"

namespace vega::datasets {
namespace {

/// An image as planes of floats in [0, 1], so that every adjustment vectorises.
class Planes {
 public:
  template <class T>
  VEGA_VECTORIZED void load(const ImageFormat& format, const T* numbers) {
    pixels_ = static_cast<std::size_t>(format.height) * format.width;
    coloured_ = format.channels == 3;
    values_.resize(format.elements());
    with_constant(format.channels, [&, values = values_.data(), pixels = pixels_](auto channels) {
      for (std::size_t i = 0; i < pixels; ++i) {
        for (std::size_t c = 0; c < channels; ++c) {
          values[(c * pixels) + i] = static_cast<float>(numbers[(i * channels) + c]) * (1 / kWhite<T>);
        }
      }
    });
  }

  template <class T>
  VEGA_VECTORIZED void save(const ImageFormat& format, T* numbers) const {
    with_constant(format.channels, [&, values = values_.data(), pixels = pixels_](auto channels) {
      for (std::size_t i = 0; i < pixels; ++i) {
        for (std::size_t c = 0; c < channels; ++c)
          store(values[(c * pixels) + i] * kWhite<T>, numbers[(i * channels) + c]);
      }
    });
  }

  VEGA_VECTORIZED void scale_brightness(float factor) {
    for (float& value : values_) value = away_from(0, value, factor);
  }

  VEGA_VECTORIZED void scale_contrast(float factor) {
    const auto mean = [&](std::size_t plane) {
      const float* first = values_.data() + (plane * pixels_);
      return static_cast<float>(std::reduce(first, first + pixels_, 0.0) / static_cast<double>(pixels_));
    };
    const float level = coloured_ ? grey(mean(0), mean(1), mean(2)) : mean(0);
    for (float& value : values_) value = away_from(level, value, factor);
  }

  VEGA_VECTORIZED void scale_saturation(float factor) {
    for_each_colour([factor](float& red, float& green, float& blue) {
      const float level = grey(red, green, blue);
      red = away_from(level, red, factor);
      green = away_from(level, green, factor);
      blue = away_from(level, blue, factor);
    });
  }

  /// By a share of the full circle.
  VEGA_VECTORIZED void turn_hue(float turn) {
    for_each_colour([turn](float& red, float& green, float& blue) {
      const float high = std::max(red, std::max(green, blue));
      const float range = high - std::min(red, std::min(green, blue));
      // In sixths of the circle, with red at 0, green at 2 and blue at 4.
      const float base = high == red ? 0.0F : (high == green ? 2.0F : 4.0F);
      const float lean = high == red ? green - blue : (high == green ? blue - red : red - green);
      const float hue = base + (lean / std::max(range, 1e-20F)) + (6 * turn);
      const auto primary = [&](float own_hue) {
        const float apart = std::abs(hue - own_hue);
        const float nearer_way = std::min(apart, std::abs(6 - apart));
        return high - (range * unit(nearer_way - 1));
      };
      red = primary(0);
      green = primary(2);
      blue = primary(4);
    });
  }

 private:
  template <class T>
  static constexpr float kWhite = std::is_same_v<T, float> ? 1 : 255;

  static float unit(float value) { return std::min(1.0F, std::max(0.0F, value)); }
  static float grey(float red, float green, float blue) {
    return (0.299F * red) + (0.587F * green) + (0.114F * blue);
  }
  static float away_from(float level, float value, float factor) {
    return unit(level + (factor * (value - level)));
  }

  template <class Action>
  void for_each_colour(const Action& action) {
    if (!coloured_) return;
    float* red = values_.data();
    for (std::size_t i = 0; i < pixels_; ++i) {
      std::array colour{red[i], red[pixels_ + i], red[(2 * pixels_) + i]};
      action(colour[0], colour[1], colour[2]);
      for (std::size_t c = 0; c < colour.size(); ++c) red[(c * pixels_) + i] = colour[c];
    }
  }

  std::vector<float> values_;
  std::size_t pixels_ = 0;
  bool coloured_ = false;
};

class ColorJitter final : public Augmentation {
 public:
  struct Params {
    std::vector<double> brightness{0};
    std::vector<double> contrast{0};
    std::vector<double> saturation{0};
    std::vector<double> hue{0};

    void describe(Schema& s) {
      s.field("brightness", brightness, "How far the factor may be from 1, or its [least, most].")
          .at_least(0);
      s.field("contrast", contrast, "As for brightness.").at_least(0);
      s.field("saturation", saturation, "As for brightness.").at_least(0);
      s.field("hue", hue, "The most to turn either way, as a share of the circle, or [least, most].")
          .at_least(-0.5)
          .at_most(0.5);
    }
  };

  explicit ColorJitter(const Params& params)
      : adjustments_{{factor("brightness", params.brightness, &Planes::scale_brightness),
                      factor("contrast", params.contrast, &Planes::scale_contrast),
                      factor("saturation", params.saturation, &Planes::scale_saturation),
                      {interval_around(0, "hue", params.hue), 0, &Planes::turn_hue}}} {}

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override {
    if (input.channels == 1 || input.channels == 3) return input;
    throw InputError(Origin{}, "it takes images of 1 or 3 channels, not {}", input.channels);
  }
  [[nodiscard]] bool works_in_place() const override { return true; }

  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    thread_local Planes kept;
    Planes& planes = kept;
    auto order = adjustments_;
    rng.shuffle(order);
    with_numbers(in, out, [&](const auto* from, auto* to) {
      planes.load(in, from);
      for (const Adjustment& adjustment : order) {
        const double amount = adjustment.amounts.draw(rng);
        if (amount != adjustment.neutral) (planes.*adjustment.make)(static_cast<float>(amount));
      }
      planes.save(out, to);
    });
  }

 private:
  struct Adjustment {
    Interval amounts;
    double neutral;
    void (Planes::*make)(float);
  };

  static Adjustment factor(std::string_view key, const std::vector<double>& given,
                           void (Planes::*make)(float)) {
    const Interval amounts = interval_around(1, key, given);
    return {{std::max(amounts.low, 0.0), amounts.high}, 1, make};
  }

  std::array<Adjustment, 4> adjustments_;
};

}  // namespace

void add_color_transforms(Registry& registry) {
  registry.add<Transform, ColorJitter>("ColorJitter",
                                       "Changes brightness, contrast, saturation and hue at random.");
}

}  // namespace vega::datasets
