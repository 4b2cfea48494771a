// Padding and cropping are one operation: a window that may reach beyond the image.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "datasets/datasets.hpp"
#include "datasets/transforms/arguments.hpp"

namespace vega::datasets {
namespace {

struct BorderParams {
  std::vector<int> padding;
  std::vector<double> fill{0};
  std::string mode = "constant";

  Field& describe_border(Schema& s) {
    Field& widths =
        s.field("padding", padding, "For all sides, [horizontal, vertical] or [left, top, right, bottom].");
    Fill::describe(s, fill);
    s.field("padding_mode", mode, "What the padding holds.")
        .one_of({"constant", "edge", "reflect", "symmetric"});
    return widths.at_least(-kLongestSide).at_most(kLongestSide);
  }
};

struct Margins {
  explicit Margins(const std::vector<int>& padding) {
    if (padding.empty()) return;
    if (padding.size() == 3 || padding.size() > 4)
      throw ParameterError("padding", "expected 1, 2 or 4 numbers");
    const auto side = [&](std::size_t index) { return padding[index % padding.size()]; };
    left = side(0);
    top = side(1);
    right = side(2);
    bottom = side(3);
  }
  [[nodiscard]] Size around(const ImageFormat& image) const {
    return {top + image.height + bottom, left + image.width + right};
  }

  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

/// What lies outside an image.
class Border {
 public:
  explicit Border(const BorderParams& params = {})
      : fill_(params.fill),
        constant_(params.mode == "constant"),
        edge_(params.mode == "edge"),
        repeats_edge_(params.mode == "symmetric" ? 1 : 0) {}

  void check(const ImageFormat& input) const { fill_.check(input); }

  /// Copies the window of `out`'s size whose corner is at (`top`, `left`) of `in`.
  void copy_window(const ImageIn& in, const ImageOut& out, int top, int left) const {
    const std::size_t pixel = in.pixel_bytes();
    // The columns of `out` that lie over the image.
    const int first = std::clamp(-left, 0, out.width);
    const int end = std::clamp(in.width - left, first, out.width);
    const bool inside = top >= 0 && top + out.height <= in.height && end - first == out.width;
    if (constant_ && !inside) fill_.paint(out);
    for (int y = 0; y < out.height; ++y) {
      if (constant_ && (top + y < 0 || top + y >= in.height)) continue;
      const std::byte* from = in.data + (fold(top + y, in.height) * in.width * pixel);
      std::byte* to = out.data + (y * out.width * pixel);
      if (end > first)
        std::memcpy(to + (first * pixel), from + ((left + first) * pixel), (end - first) * pixel);
      if (constant_) continue;
      const auto copy = [&](int x) {
        std::memcpy(to + (x * pixel), from + (fold(left + x, in.width) * pixel), pixel);
      };
      for (int x = 0; x < first; ++x) copy(x);
      for (int x = end; x < out.width; ++x) copy(x);
    }
  }

 private:
  /// The place in the image whose pixel shows at `place`.
  [[nodiscard]] int fold(int place, int extent) const {
    if (place >= 0 && place < extent) return place;
    if (edge_ || extent == 1) return std::clamp(place, 0, extent - 1);
    const int period = 2 * (extent - 1 + repeats_edge_);
    const int phase = ((place % period) + period) % period;
    return phase < extent ? phase : period - phase - repeats_edge_;
  }

  Fill fill_;
  bool constant_;
  bool edge_;
  int repeats_edge_;
};

class Pad final : public Transform {
 public:
  struct Params : BorderParams {
    void describe(Schema& s) { describe_border(s).required(); }
  };

  explicit Pad(const Params& params) : margins_(params.padding), border_(params) {}

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override {
    border_.check(input);
    return margins_.around(input).of(input);
  }
  void apply(const ImageIn& in, const ImageOut& out, Rng& /*rng*/) const override {
    border_.copy_window(in, out, -margins_.top, -margins_.left);
  }

 private:
  Margins margins_;
  Border border_;
};

class CenterCrop final : public Transform {
 public:
  struct Params {
    std::vector<int> size;
    void describe(Schema& s) { describe_size(s, size); }
  };

  explicit CenterCrop(const Params& params) : size_(size_from(params.size)) {}

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override { return size_.of(input); }
  void apply(const ImageIn& in, const ImageOut& out, Rng& /*rng*/) const override {
    // As in torchvision, a crop rounds half a pixel to even, and padding puts it at the far side.
    const auto start = [](int spare) {
      return spare < 0 ? spare / 2 : static_cast<int>(std::lrint(spare / 2.0));
    };
    border_.copy_window(in, out, start(in.height - out.height), start(in.width - out.width));
  }

 private:
  Size size_;
  Border border_;
};

class RandomCrop final : public Transform {
 public:
  struct Params : BorderParams {
    std::vector<int> size;
    bool pad_if_needed = false;

    void describe(Schema& s) {
      describe_size(s, size);
      describe_border(s);
      s.field("pad_if_needed", pad_if_needed, "Pad an image that is smaller than the crop.");
    }
  };

  explicit RandomCrop(Params params)
      : params_(std::move(params)),
        size_(size_from(params_.size)),
        margins_(params_.padding),
        border_(params_) {}

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override {
    border_.check(input);
    const Size padded = margins_.around(input);
    if (!params_.pad_if_needed && (padded.height < size_.height || padded.width < size_.width)) {
      throw InputError(Origin{},
                       "a crop of {}x{} does not fit into {}x{} pixels; set 'padding' or 'pad_if_needed'",
                       size_.height, size_.width, padded.height, padded.width);
    }
    return size_.of(input);
  }

  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    const auto start = [&](int spare) {
      return static_cast<int>(rng.between(std::min(spare, 0), std::max(spare, 0)));
    };
    const Size padded = margins_.around(in);
    const int top = start(padded.height - out.height) - margins_.top;
    const int left = start(padded.width - out.width) - margins_.left;
    border_.copy_window(in, out, top, left);
  }

  /// The middle of the image, padded in the same manner if it is too small.
  [[nodiscard]] std::optional<Value> stand_in(const ImageFormat& input) const override {
    Value list = Value::List{};
    const int down = std::max(size_.height - input.height, 0);
    const int across = std::max(size_.width - input.width, 0);
    if (down > 0 || across > 0) {
      list.push_back(
          Value::Map{{"type", "Pad"},
                     {"padding", Value::List{across / 2, down / 2, (across + 1) / 2, (down + 1) / 2}},
                     {"fill", Value::list_of(params_.fill)},
                     {"padding_mode", params_.mode}});
    }
    if (size_.height < input.height || size_.width < input.width) {
      list.push_back(Value::Map{{"type", "CenterCrop"}, {"size", Value::list_of(params_.size)}});
    }
    return list;
  }

 private:
  Params params_;
  Size size_;
  Margins margins_;
  Border border_;
};

}  // namespace

void add_crop_transforms(Registry& registry) {
  registry.add<Transform, Pad>("Pad", "Adds a border.");
  registry.add<Transform, CenterCrop>("CenterCrop", "Keeps the middle.");
  registry.add<Transform, RandomCrop>("RandomCrop", "Pads, and keeps a window at a random place.");
}

}  // namespace vega::datasets
