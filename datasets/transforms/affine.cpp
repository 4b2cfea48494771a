#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "datasets/datasets.hpp"
#include "datasets/transforms/arguments.hpp"
#include "datasets/transforms/pixels.hpp"

namespace vega::datasets {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

/// Pixel (column, row) covers the square from that point to the next, so its middle is half a pixel further.
struct Point {
  double x = 0;
  double y = 0;
  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
};

/// A linear map, by what becomes of a step to the right and of a step down.
struct Linear {
  Point right;
  Point down;

  Point operator()(Point point) const { return (right * point.x) + (down * point.y); }
  /// `inner` first, then this.
  Linear operator*(const Linear& inner) const { return {(*this)(inner.right), (*this)(inner.down)}; }

  /// Clockwise on the screen.
  static Linear rotation(double degrees) {
    const double cosine = std::cos(degrees * kDegree);
    const double sine = std::sin(degrees * kDegree);
    return {{cosine, sine}, {-sine, cosine}};
  }
};

/// Where in the input the middle of each output pixel lies.
struct Sampling {
  /// The output's point `to` shows the input's point `from`.
  Sampling(const Linear& back, Point to, Point from)
      : steps(back), first(from + back(Point{0.5, 0.5} - to)) {}
  [[nodiscard]] Point row(int y) const { return first + (steps.down * y); }

  Linear steps;
  Point first;
};

/// Finds the pixel that each of a row's points lies in. Those outside get the one after the image's last.
void locate(const ImageFormat& image, Point start, Point step, std::span<std::int32_t> found) {
  const auto height = static_cast<float>(image.height);
  const auto width = static_cast<float>(image.width);
  const int stride = image.width;
  const int outside = image.height * image.width;
  const std::array line{static_cast<float>(start.x), static_cast<float>(step.x), static_cast<float>(start.y),
                        static_cast<float>(step.y)};
  for (int i = 0; i < static_cast<int>(found.size()); ++i) {
    const float x = line[0] + (line[1] * static_cast<float>(i));
    const float y = line[2] + (line[3] * static_cast<float>(i));
    const bool inside = x >= 0 && x < width && y >= 0 && y < height;
    found[i] = inside ? (static_cast<int>(y) * stride) + static_cast<int>(x) : outside;
  }
}

VEGA_VECTORIZED void warp_nearest(const ImageIn& in, const ImageOut& out, const Sampling& sampling,
                                  const Fill& fill) {
  // With the fill as one more pixel, copying takes no decision.
  thread_local std::vector<std::byte> extended;
  thread_local std::vector<std::int32_t> places;
  constexpr int kLanes = 16;
  const int padded_width = (out.width + kLanes - 1) / kLanes * kLanes;
  extended.resize(in.bytes() + in.pixel_bytes());
  places.resize((static_cast<std::size_t>(out.height) * out.width) + kLanes);
  std::memcpy(extended.data(), in.data, in.bytes());
  fill.paint({{in.dtype, in.channels}, extended.data() + in.bytes()});
  const std::span found(places);
  for (int y = 0; y < out.height; ++y) {
    locate(in, sampling.row(y), sampling.steps.right, found.subspan(y * out.width, padded_width));
  }
  with_constant(in.pixel_bytes(), [from = extended.data(), found, &out](auto pixel) {
    std::byte* to = out.data;
    const std::size_t count = found.size() - kLanes;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) std::memcpy(to + (i * pixel), from + (found[i] * pixel), pixel);
  });
}

template <class T>
void warp_bilinear(const ImageFormat& in, const T* from, const ImageFormat& out, T* to,
                   const Sampling& sampling, const Fill& fill) {
  const auto value = [&](int y, int x, int channel) {
    if (y < 0 || y >= in.height || x < 0 || x >= in.width) return fill.channel(channel);
    return static_cast<float>(from[(((y * in.width) + x) * in.channels) + channel]);
  };
  // The pixel before a point, and how far the point is on the way to the next.
  const auto split = [](double place, int extent) {
    const double shifted = std::max(0.0, std::min(place + 0.5, extent + 1.0));
    const auto next = static_cast<int>(shifted);
    return std::pair(next - 1, static_cast<float>(shifted - next));
  };
  const auto mix = [](float a, float b, float share) { return a + ((b - a) * share); };
  for (int row = 0; row < out.height; ++row) {
    for (int column = 0; column < out.width; ++column) {
      const Point point = sampling.row(row) + (sampling.steps.right * column);
      const auto [x, across] = split(point.x, in.width);
      const auto [y, down] = split(point.y, in.height);
      for (int channel = 0; channel < in.channels; ++channel) {
        store(mix(mix(value(y, x, channel), value(y, x + 1, channel), across),
                  mix(value(y + 1, x, channel), value(y + 1, x + 1, channel), across), down),
              *to++);
      }
    }
  }
}

struct WarpParams {
  std::vector<double> degrees;
  Value interpolation = "nearest";
  std::vector<double> fill{0};
  std::vector<double> center;

  void describe_warp(Schema& s) {
    s.field("degrees", degrees, "The most to turn either way, or [least, most].").required();
    s.field("interpolation", interpolation, "nearest or bilinear.");
    Fill::describe(s, fill);
    s.field("center", center, "The [x, y] to turn around. By default the middle.");
  }
};

/// What the transforms that turn an image share.
class Warp : public Augmentation {
 public:
  explicit Warp(const WarpParams& params)
      : degrees_(interval_around(0, "degrees", params.degrees)),
        interpolation_(interpolation_from(params.interpolation)),
        fill_(params.fill),
        center_(params.center) {
    if (interpolation_ == Interpolation::bicubic)
      throw ParameterError("interpolation", "expected nearest or bilinear");
    if (!center_.empty() && center_.size() != 2) throw ParameterError("center", "expected [x, y]");
  }

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override {
    fill_.check(input);
    return input;
  }

 protected:
  double draw_degrees(Rng& rng) const { return degrees_.draw(rng); }

  /// `back` undoes what is done around the centre, after which the image moves by `shift`.
  void warp(const ImageIn& in, const ImageOut& out, const Linear& back, Point shift) const {
    const Point center =
        center_.empty() ? Point{in.width / 2.0, in.height / 2.0} : Point{center_[0], center_[1]};
    const Sampling sampling(back, center + shift, center);
    if (interpolation_ != Interpolation::bilinear) return warp_nearest(in, out, sampling, fill_);
    with_numbers(in, out,
                 [&](const auto* from, auto* to) { warp_bilinear(in, from, out, to, sampling, fill_); });
  }

 private:
  Interval degrees_;
  Interpolation interpolation_;
  Fill fill_;
  std::vector<double> center_;
};

class RandomRotation final : public Warp {
 public:
  struct Params : WarpParams {
    void describe(Schema& s) {
      describe_warp(s);
      s.refused("expand",
                "with this, the images of a batch would differ in size; put Pad before the rotation");
    }
  };
  using Warp::Warp;

  /// Positive angles turn against the clock here, and with it in RandomAffine, as in torchvision.
  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    warp(in, out, Linear::rotation(draw_degrees(rng)), {});
  }
};

class RandomAffine final : public Warp {
 public:
  struct Params : WarpParams {
    std::vector<double> translate{0, 0};
    std::vector<double> scale{1, 1};
    std::vector<double> shear{0};

    void describe(Schema& s) {
      describe_warp(s);
      s.field("translate", translate, "The most to move, as shares of [width, height].")
          .at_least(0)
          .at_most(1);
      s.field("scale", scale, "The [least, most] to enlarge by.").above(0);
      s.field("shear", shear, "Degrees along x, as for 'degrees'; two more numbers are those along y.")
          .above(-90)
          .below(90);
    }
  };

  explicit RandomAffine(const Params& params) : Warp(params), scale_(interval_from("scale", params.scale)) {
    if (params.translate.empty() || params.translate.size() > 2) {
      throw ParameterError("translate", "expected [horizontal, vertical]");
    }
    translate_ = {params.translate.front(), params.translate.back()};
    const std::vector<double>& shear = params.shear;
    const bool both = shear.size() == 4;
    shear_x_ = interval_around(0, "shear", both ? std::vector{shear[0], shear[1]} : shear);
    if (both) shear_y_ = interval_from("shear", {shear[2], shear[3]});
  }

  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    const auto move = [&](double most) { return std::rint(rng.uniform(-most, most)); };
    const Linear unturn = Linear::rotation(-draw_degrees(rng));
    const Point shift{move(translate_.x * in.width), move(translate_.y * in.height)};
    const double shrink = 1 / scale_.draw(rng);
    const Linear unshear_x{{shrink, 0}, {shrink * std::tan(shear_x_.draw(rng) * kDegree), shrink}};
    const Linear unshear_y{{1, std::tan(shear_y_.draw(rng) * kDegree)}, {0, 1}};
    warp(in, out, unshear_x * unshear_y * unturn, shift);
  }

 private:
  Point translate_;
  Interval scale_;
  Interval shear_x_;
  Interval shear_y_;
};

/// One of Vega's: it goes by a fixed amount, in a random direction, as Pillow does it.
template <Sampling Move(double signed_level, Point middle)>
class LevelledWarp final : public Augmentation {
 public:
  using Params = Level;
  explicit LevelledWarp(Level level) : level_(level.level) {}

  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    warp_nearest(in, out, Move(rng.chance(0.5) ? level_ : -level_, {in.width / 2.0, in.height / 2.0}),
                 Fill());
  }

 private:
  double level_;
};

constexpr Linear kUnchanged{{1, 0}, {0, 1}};
constexpr double kShearPerLevel = 0.03;

Sampling rotate(double level, Point middle) {
  return {Linear::rotation(std::trunc(3 * level)), middle, middle};
}
Sampling shear_x(double level, Point /*middle*/) { return {{{1, 0}, {kShearPerLevel * level, 1}}, {}, {}}; }
Sampling shear_y(double level, Point /*middle*/) { return {{{1, kShearPerLevel * level}, {0, 1}}, {}, {}}; }
Sampling translate_x(double level, Point /*middle*/) { return {kUnchanged, {}, {std::trunc(level), 0}}; }
Sampling translate_y(double level, Point /*middle*/) { return {kUnchanged, {}, {0, std::trunc(level)}}; }

}  // namespace

void add_affine_transforms(Registry& registry) {
  registry.add<Transform, RandomAffine>("RandomAffine", "Turns, moves, scales and shears at random.");
  registry.add<Transform, RandomRotation>("RandomRotation", "Turns by a random angle.");
  registry.add<Transform, LevelledWarp<rotate>>("Rotate", "Turns by 3 degrees for each level, either way.");
  registry.add<Transform, LevelledWarp<shear_x>>("Shear_X",
                                                 "Shears along x by 0.03 for each level, either way.");
  registry.add<Transform, LevelledWarp<shear_y>>("Shear_Y",
                                                 "Shears along y by 0.03 for each level, either way.");
  registry.add<Transform, LevelledWarp<translate_x>>("Translate_X",
                                                     "Moves a pixel for each level, left or right.");
  registry.add<Transform, LevelledWarp<translate_y>>("Translate_Y",
                                                     "Moves a pixel for each level, up or down.");
}

}  // namespace vega::datasets
