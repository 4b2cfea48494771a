// Vega's transforms of colour, which are Pillow's: they take bytes, and most take a level from 0 to 10.

#include <algorithm>
#include <array>
#include <numeric>

#include "datasets/datasets.hpp"
#include "datasets/transforms/arguments.hpp"

namespace vega::datasets {
namespace {

constexpr int kWhite = 255;
using Bytes = const std::uint8_t*;
using Histogram = std::array<std::int64_t, kWhite + 1>;
using Lookup = std::array<std::uint8_t, kWhite + 1>;

std::uint8_t clipped(double value) { return static_cast<std::uint8_t>(std::clamp<double>(value, 0, kWhite)); }

/// ITU-R 601, in Pillow's fixed point.
std::uint8_t grey_of(Bytes pixel, int channels) {
  if (channels == 1) return pixel[0];
  return ((pixel[0] * 19595U) + (pixel[1] * 38470U) + (pixel[2] * 7471U) + 0x8000U) >> 16U;
}

class ByteTransform : public Transform {
 public:
  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override {
    if (input.dtype != DType::u8) throw InputError("it takes bytes, so it must come before ToTensor");
    if (input.channels == 1 || input.channels == 3) return input;
    throw InputError(Origin{}, "it takes images of 1 or 3 channels, not {}", input.channels);
  }
  void apply(const ImageIn& in, const ImageOut& out, Rng& /*rng*/) const final {
    change(in, reinterpret_cast<Bytes>(in.data), reinterpret_cast<std::uint8_t*>(out.data));
  }

 private:
  virtual void change(const ImageFormat& format, Bytes in, std::uint8_t* out) const = 0;
};

class Grayscale final : public ByteTransform {
 public:
  struct Params {
    int channels = 1;
    void describe(Schema& s) { s.field("num_output_channels", channels, "1, or 3 equal ones."); }
  };
  explicit Grayscale(Params params) : channels_(params.channels) {
    if (channels_ != 1 && channels_ != 3) throw ParameterError("num_output_channels", "expected 1 or 3");
  }

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const override {
    ImageFormat format = ByteTransform::output(input);
    format.channels = channels_;
    return format;
  }

 private:
  void change(const ImageFormat& format, Bytes in, std::uint8_t* out) const override {
    for (const Bytes end = in + format.elements(); in != end; in += format.channels)
      out = std::fill_n(out, channels_, grey_of(in, format.channels));
  }

  int channels_;
};

/// Moves an image towards or away from a dull version of it, which `Dull` writes.
template <void Dull(const ImageFormat&, Bytes, std::uint8_t*)>
class Enhancement final : public ByteTransform {
 public:
  using Params = Level;
  explicit Enhancement(Level level) : factor_(static_cast<float>(0.1 + level.scaled(1.8))) {}

 private:
  void change(const ImageFormat& format, Bytes in, std::uint8_t* out) const override {
    Dull(format, in, out);
    for (std::size_t i = 0; i < format.elements(); ++i)
      out[i] = clipped(static_cast<float>(out[i]) + (factor_ * static_cast<float>(in[i] - out[i])));
  }

  float factor_;
};

void black(const ImageFormat& format, Bytes /*in*/, std::uint8_t* out) {
  std::fill_n(out, format.elements(), 0);
}

void colourless(const ImageFormat& format, Bytes in, std::uint8_t* out) {
  for (std::size_t i = 0; i < format.elements(); i += format.channels)
    std::fill_n(out + i, format.channels, grey_of(in + i, format.channels));
}

void mean_grey(const ImageFormat& format, Bytes in, std::uint8_t* out) {
  colourless(format, in, out);
  const std::size_t count = format.elements();
  std::fill_n(out, count, (std::accumulate(out, out + count, std::size_t{0}) + (count / 2)) / count);
}

/// The middle counts 5 times and each neighbour once. The rim stays as it is.
void smoothed(const ImageFormat& format, Bytes in, std::uint8_t* out) {
  std::copy_n(in, format.elements(), out);
  const std::ptrdiff_t step = format.channels;
  const std::ptrdiff_t row = format.width * step;
  for (std::ptrdiff_t y = 1; y + 1 < format.height; ++y) {
    for (std::ptrdiff_t i = (y * row) + step; i + step < (y + 1) * row; ++i) {
      int sum = 4 * in[i];
      for (const std::ptrdiff_t line : {i - row, i, i + row})
        sum += in[line - step] + in[line] + in[line + step];
      out[i] = (sum + 6) / 13;
    }
  }
}

/// Replaces each byte through a table, which `Mapping` fills from the channel's histogram.
template <class Mapping>
class Remapping final : public ByteTransform {
 public:
  using Params = Mapping;
  explicit Remapping(Mapping mapping) : mapping_(mapping) {}

 private:
  void change(const ImageFormat& format, Bytes in, std::uint8_t* out) const override {
    for (int channel = 0; channel < format.channels; ++channel) {
      Histogram counts{};
      for (std::size_t i = channel; i < format.elements(); i += format.channels) ++counts[in[i]];
      Lookup table{};
      std::iota(table.begin(), table.end(), 0);
      mapping_.adjust(table, counts);
      for (std::size_t i = channel; i < format.elements(); i += format.channels) out[i] = table[in[i]];
    }
  }

  Mapping mapping_;
};

struct Posterize : Level {
  void adjust(Lookup& table, const Histogram& /*counts*/) const {
    const unsigned dropped = 4 + static_cast<int>(scaled(4));
    for (std::uint8_t& value : table) value = value >> dropped << dropped;
  }
};

struct Solarize : Level {
  void adjust(Lookup& table, const Histogram& /*counts*/) const {
    const int threshold = kWhite + 1 - static_cast<int>(scaled(kWhite + 1));
    for (std::uint8_t& value : table) value = value < threshold ? value : kWhite - value;
  }
};

struct Levelless {
  static void describe(Schema& s) { s.ignored({"level"}); }

  /// The darkest and the lightest value that occur.
  static std::pair<int, int> range_of(const Histogram& counts) {
    const auto occurs = [](std::int64_t count) { return count > 0; };
    return {std::ranges::find_if(counts, occurs) - counts.begin(),
            kWhite - (std::find_if(counts.rbegin(), counts.rend(), occurs) - counts.rbegin())};
  }
};

struct Invert : Levelless {
  static void adjust(Lookup& table, const Histogram& /*counts*/) { std::ranges::reverse(table); }
};

struct AutoContrast : Levelless {
  static void adjust(Lookup& table, const Histogram& counts) {
    const auto [low, high] = range_of(counts);
    if (low == high) return;
    const double scale = static_cast<double>(kWhite) / (high - low);
    for (std::uint8_t& value : table) value = clipped((value * scale) - (low * scale));
  }
};

struct Equalize : Levelless {
  static void adjust(Lookup& table, const Histogram& counts) {
    const std::int64_t step = std::reduce(counts.begin(), counts.begin() + range_of(counts).second) / kWhite;
    if (step == 0) return;
    std::int64_t darker = step / 2;
    for (std::size_t value = 0; value < table.size(); darker += counts[value++])
      table[value] = std::min<std::int64_t>(darker / step, kWhite);
  }
};

}  // namespace

void add_enhancing_transforms(Registry& registry) {
  registry.add<Transform, Grayscale>("Grayscale", "Removes the colour.");
  registry.add<Transform, Enhancement<black>>("Brightness", "Scales brightness by 0.1 + 0.18 level.");
  registry.add<Transform, Enhancement<colourless>>("Color", "Scales saturation by 0.1 + 0.18 level.");
  registry.add<Transform, Enhancement<mean_grey>>("Contrast", "Scales contrast by 0.1 + 0.18 level.");
  registry.add<Transform, Enhancement<smoothed>>("Sharpness", "Scales sharpness by 0.1 + 0.18 level.");
  registry.add<Transform, Remapping<Posterize>>("Posterize", "Keeps 4 - 0.4 level bits of each byte.");
  registry.add<Transform, Remapping<Solarize>>("Solarize", "Inverts the bytes from 256 - 25.6 level up.");
  registry.add<Transform, Remapping<Invert>>("Invert", "Makes the negative.");
  registry.add<Transform, Remapping<AutoContrast>>("AutoContrast",
                                                   "Stretches each channel to the full range.");
  registry.add<Transform, Remapping<Equalize>>("Equalize", "Evens out each channel's histogram.");
}

}  // namespace vega::datasets
