#pragma once

// Arguments that several transforms share, read as torchvision reads them.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "vega/schema.hpp"
#include "vega/transform.hpp"

namespace vega::datasets {

/// The longest side of an image that a transform may be asked for.
constexpr int kLongestSide = 1 << 14;

struct Size {
  int height = 0;
  int width = 0;
  [[nodiscard]] ImageFormat of(const ImageFormat& input) const {
    return {input.dtype, input.channels, height, width};
  }
};

void describe_size(Schema& s, std::vector<int>& size, const char* help = "A side, or [height, width].");
Size size_from(const std::vector<int>& size);

struct Interval {
  double low = 0;
  double high = 0;
  [[nodiscard]] double draw(Rng& rng) const { return rng.uniform(low, high); }
};

/// From [low, high].
Interval interval_from(std::string_view key, const std::vector<double>& ends);
/// From [low, high], or from one number: that far on both sides of `centre`.
Interval interval_around(double centre, std::string_view key, const std::vector<double>& ends);

/// The strength of one of Vega's own transforms.
struct Level {
  static constexpr double kHighest = 10;
  double level = 0;

  void describe(Schema& s) {
    s.field("level", level, "The strength.").required().at_least(0).at_most(kHighest);
  }
  /// Runs from 0 up to `most`.
  [[nodiscard]] double scaled(double most) const { return level * most / kHighest; }
};

enum class Interpolation : std::uint8_t { nearest, nearest_exact, bilinear, bicubic };

/// From a name, or from Pillow's number.
Interpolation interpolation_from(const Value& value);

/// The colour of pixels outside an image.
class Fill {
 public:
  static void describe(Schema& s, std::vector<double>& values);
  explicit Fill(const std::vector<double>& values = {0});

  /// Throws if the colour does not suit such an image.
  void check(const ImageFormat& format) const;
  [[nodiscard]] float channel(int index) const { return values_[index % values_.size()]; }
  void paint(const ImageOut& image) const;

 private:
  std::vector<float> values_;
};

}  // namespace vega::datasets
