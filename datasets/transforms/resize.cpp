#include <algorithm>
#include <cmath>

#include "datasets/datasets.hpp"
#include "datasets/transforms/arguments.hpp"
#include "datasets/transforms/pixels.hpp"

namespace vega::datasets {
namespace {

struct Window {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;
};

struct Filter {
  Interpolation kind;
  bool antialias;

  [[nodiscard]] double radius() const { return kind == Interpolation::bicubic ? 2 : 1; }

  [[nodiscard]] double weight(double distance) const {
    const double x = std::abs(distance);
    if (x >= radius()) return 0;
    if (kind == Interpolation::bilinear) return 1 - x;
    // Keys' cubic, with Pillow's coefficient or with that of PyTorch's plain kernel.
    const double a = antialias ? -0.5 : -0.75;
    return x < 1 ? ((((a + 2) * x) - (a + 3)) * x * x) + 1 : a * (x - 1) * (x - 2) * (x - 2);
  }
};

/// Along one axis, each output is the weighted sum of `taps` neighbouring inputs.
struct Taps {
  void plan(int from, int to, Filter filter) {
    if (from == from_ && to == std::ssize(starts) && filter.kind == filter_.kind &&
        filter.antialias == filter_.antialias)
      return;
    from_ = from;
    filter_ = filter;
    starts.resize(to);
    if (filter.kind == Interpolation::bilinear || filter.kind == Interpolation::bicubic)
      return plan_weighted(from, to);
    taps = 1;
    weights.assign(to, 1);
    const int half = filter.kind == Interpolation::nearest_exact ? 1 : 0;
    for (std::int64_t i = 0; i < to; ++i) starts[i] = static_cast<int>(((2 * i) + half) * from / (2 * to));
  }

  int taps = 0;
  std::vector<int> starts;
  std::vector<float> weights;

 private:
  void plan_weighted(int from, int to) {
    const double step = static_cast<double>(from) / to;
    const double stretch = filter_.antialias ? std::max(step, 1.0) : 1.0;
    const double reach = filter_.radius() * stretch;
    const auto span = static_cast<int>(std::ceil(2 * reach));
    taps = std::min(span, from);
    weights.assign(static_cast<std::size_t>(to) * taps, 0);
    for (int i = 0; i < to; ++i) {
      const double centre = ((i + 0.5) * step) - 0.5;
      const int first = static_cast<int>(std::floor(centre - reach)) + 1;
      starts[i] = std::clamp(first, 0, from - taps);
      float* row = &weights[static_cast<std::size_t>(i) * taps];
      float sum = 0;
      for (int source = first; source < first + span; ++source) {
        // Pillow leaves out what is beyond the edge; PyTorch's plain kernel repeats the edge.
        if (filter_.antialias && (source < 0 || source >= from)) continue;
        const auto weight = static_cast<float>(filter_.weight((source - centre) / stretch));
        row[std::clamp(source, 0, from - 1) - starts[i]] += weight;
        sum += weight;
      }
      for (int tap = 0; tap < taps; ++tap) row[tap] /= sum;
    }
  }

  int from_ = 0;
  Filter filter_{};
};

/// The room that `blend_columns` needs beyond the end of a row.
constexpr std::size_t kSpare = 3;

/// Kept by each thread, so that a sample allocates nothing.
struct Workspace {
  Taps down;
  Taps across;
  std::vector<float> blended;
  std::vector<float> row;
};

template <class T>
void blend_rows(const T* __restrict rows, std::size_t stride, std::span<const float> weights,
                std::span<float> out) {
  float* __restrict sums = out.data();
  for (std::size_t i = 0; i < out.size(); ++i) sums[i] = weights[0] * static_cast<float>(rows[i]);
  for (const float weight : weights.subspan(1)) {
    rows += stride;
    for (std::size_t i = 0; i < out.size(); ++i) sums[i] += weight * static_cast<float>(rows[i]);
  }
}

/// Works on four channels at once. Those beyond a pixel's own belong to the next, which writes over them.
template <class Count>
void blend_columns(const float* in, std::size_t channels, const Taps& across, Count taps, float* out) {
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;
  const float* weights = across.weights.data();
  for (const int start : across.starts) {
    std::size_t channel = 0;
    do {
      const float* source = in + (start * channels) + channel;
      Four sum{};
      for (int tap = 0; tap < taps; ++tap)
        sum += weights[tap] * *reinterpret_cast<const Four*>(source + (tap * channels));
      *reinterpret_cast<Four*>(out + channel) = sum;
      channel += 4;
    } while (channel < channels);
    weights += taps;
    out += channels;
  }
}

/// `in` is the window's corner, in an image whose rows are `stride` numbers apart.
template <class T>
VEGA_VECTORIZED void resample(const T* in, std::size_t stride, std::size_t channels, Workspace& work,
                              T* out) {
  const std::span blended = std::span(work.blended).first(work.blended.size() - kSpare);
  const std::size_t length = work.row.size() - kSpare;
  const auto across = [&](auto taps) {
    blend_columns(blended.data(), channels, work.across, taps, work.row.data());
  };
  for (std::size_t y = 0; y < work.down.starts.size(); ++y, out += length) {
    blend_rows(in + (work.down.starts[y] * stride), stride,
               std::span(work.down.weights).subspan(y * work.down.taps, work.down.taps), blended);
    if (work.across.taps == 2) {
      across(std::integral_constant<int, 2>());
    } else {
      across(work.across.taps);
    }
    store_all(work.row.data(), out, length);
  }
}

struct FilterParams {
  std::vector<int> size;
  Value interpolation = "bilinear";
  bool antialias = true;

  void describe_filter(Schema& s) {
    s.field("interpolation", interpolation, "nearest, nearest-exact, bilinear or bicubic.");
    s.field("antialias", antialias, "Average over all pixels when shrinking. Bytes always are.");
  }
};

class Resampler {
 public:
  explicit Resampler(const FilterParams& params)
      : filter_{interpolation_from(params.interpolation), params.antialias} {}

  /// Scales a window of `in` to fill `out`.
  void operator()(const ImageIn& in, const Window& window, const ImageOut& out) const {
    // In torchvision, bytes are a Pillow image, which has these two habits.
    Filter filter = filter_;
    if (in.dtype == DType::u8) {
      filter = {filter.kind == Interpolation::nearest ? Interpolation::nearest_exact : filter.kind, true};
    }
    thread_local Workspace kept;
    Workspace& work = kept;
    work.down.plan(window.height, out.height, filter);
    work.across.plan(window.width, out.width, filter);
    const std::size_t channels = in.channels;
    const std::size_t stride = in.width * channels;
    work.blended.resize((window.width * channels) + kSpare);
    work.row.resize((out.width * channels) + kSpare);
    with_numbers(in, out, [&](const auto* from, auto* to) {
      resample(from + (window.top * stride) + (window.left * channels), stride, channels, work, to);
    });
  }

 private:
  Filter filter_;
};

class Resize final : public Transform {
 public:
  struct Params : FilterParams {
    std::optional<int> max_size;
    bool enlarge = true;

    void describe(Schema& s) {
      describe_size(s, size, "The shorter side, or [height, width].");
      describe_filter(s);
      s.field("max_size", max_size, "With a single size: the most for the longer side.").at_least(1);
      s.field("enlarge", enlarge, "With a single size: false leaves a smaller image as it is.");
    }
  };

  explicit Resize(const Params& params)
      : size_(size_from(params.size)),
        keeps_aspect_(params.size.size() == 1),
        enlarges_(params.enlarge),
        max_size_(params.max_size),
        resample_(params) {
    if (max_size_ && (!keeps_aspect_ || *max_size_ <= size_.height)) {
      throw ParameterError("max_size", "this needs a single number as 'size', and must be above it");
    }
    if (!enlarges_ && !keeps_aspect_) throw ParameterError("enlarge", "this needs a single number as 'size'");
  }

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override {
    if (!keeps_aspect_) return size_.of(input);
    std::int64_t shorter = size_.height;
    std::int64_t longer = shorter * std::max(input.height, input.width) / std::min(input.height, input.width);
    if (max_size_ && longer > *max_size_) {
      shorter = *max_size_ * shorter / longer;
      longer = *max_size_;
    }
    if (!enlarges_ && shorter >= std::min(input.height, input.width)) return input;
    if (longer > kLongestSide)
      throw InputError(Origin{}, "a side would be longer than {} pixels", kLongestSide);
    Size size{static_cast<int>(shorter), static_cast<int>(longer)};
    if (input.width <= input.height) std::swap(size.height, size.width);
    return size.of(input);
  }

  void apply(const ImageIn& in, const ImageOut& out, Rng& /*rng*/) const override {
    if (in.height == out.height && in.width == out.width) {
      std::copy_n(in.data, in.bytes(), out.data);
      return;
    }
    resample_(in, {0, 0, in.height, in.width}, out);
  }

 private:
  Size size_;
  bool keeps_aspect_;
  bool enlarges_;
  std::optional<int> max_size_;
  Resampler resample_;
};

class RandomResizedCrop final : public Transform {
 public:
  struct Params : FilterParams {
    std::vector<double> scale{0.08, 1};
    std::vector<double> ratio{3.0 / 4, 4.0 / 3};

    void describe(Schema& s) {
      describe_size(s, size);
      s.field("scale", scale, "The least and most of the area to keep.").at_least(0);
      s.field("ratio", ratio, "The least and most width over height.").above(0);
      describe_filter(s);
    }
  };

  explicit RandomResizedCrop(Params params)
      : params_(std::move(params)),
        size_(size_from(params_.size)),
        area_(interval_from("scale", params_.scale)),
        ratio_(interval_from("ratio", params_.ratio)),
        resample_(params_) {}

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override { return size_.of(input); }

  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    resample_(in, draw_window(in, rng), out);
  }

  [[nodiscard]] std::optional<Value> stand_in(const ImageFormat& input) const override {
    if (output(input) == input) return Value::List{};
    return Value().push_back(Value::Map{{"type", "Resize"},
                                        {"size", Value::List{size_.height, size_.width}},
                                        {"interpolation", params_.interpolation},
                                        {"antialias", params_.antialias}});
  }

  /// From this size up, even the smallest window has a pixel for each of the result's.
  [[nodiscard]] Value reduction() const override {
    const double stretch = std::max(ratio_.high, 1 / ratio_.low);
    const double side = std::ceil(std::max(size_.height, size_.width) * std::sqrt(stretch / area_.low));
    if (!(side <= kLongestSide)) return {};
    return Value::Map{
        {"type", "Resize"}, {"size", side}, {"enlarge", false}, {"interpolation", params_.interpolation}};
  }

 private:
  Window draw_window(const ImageFormat& image, Rng& rng) const {
    constexpr int kAttempts = 10;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const double area = area_.draw(rng) * image.height * image.width;
      const double ratio = ratio_.low * std::pow(ratio_.high / ratio_.low, rng.uniform());
      const double height = std::rint(std::sqrt(area / ratio));
      const double width = std::rint(std::sqrt(area * ratio));
      const bool fits = height >= 1 && height <= image.height && width >= 1 && width <= image.width;
      if (!fits) continue;
      Window window{.height = static_cast<int>(height), .width = static_cast<int>(width)};
      window.top = static_cast<int>(rng.between(0, image.height - window.height));
      window.left = static_cast<int>(rng.between(0, image.width - window.width));
      return window;
    }
    // The largest window in the middle that has an allowed ratio.
    const auto side = [](double wanted, int most) {
      return static_cast<int>(std::clamp<double>(std::rint(wanted), 1, most));
    };
    const int height = side(image.width / ratio_.low, image.height);
    const int width = side(image.height * ratio_.high, image.width);
    return {(image.height - height) / 2, (image.width - width) / 2, height, width};
  }

  Params params_;
  Size size_;
  Interval area_;
  Interval ratio_;
  Resampler resample_;
};

}  // namespace

void add_resize_transforms(Registry& registry) {
  registry.add<Transform, Resize>("Resize", "Scales to a size.");
  registry.add<Transform, RandomResizedCrop>("RandomResizedCrop", "Scales a random window to a size.");
}

}  // namespace vega::datasets
