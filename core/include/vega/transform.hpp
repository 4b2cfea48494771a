#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "vega/component.hpp"
#include "vega/rng.hpp"
#include "vega/tensor.hpp"
#include "vega/value.hpp"

/// Compiles a function, with all that it calls, for each width of vector; the CPU's own is chosen at load
/// time.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VEGA_VECTORIZED [[gnu::flatten, gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]]
#else
#define VEGA_VECTORIZED
#endif

namespace vega {

/// The type and size of an image. Any other sample counts as one pixel, with a channel for each number.
struct ImageFormat {
  /// Bytes (u8) until ToTensor, then floats (f32).
  DType dtype = DType::u8;
  int channels = 1;
  int height = 1;
  int width = 1;

  [[nodiscard]] std::size_t elements() const { return static_cast<std::size_t>(channels) * height * width; }
  [[nodiscard]] std::size_t pixel_bytes() const { return channels * size_of(dtype); }
  [[nodiscard]] std::size_t bytes() const { return elements() * size_of(dtype); }
  bool operator==(const ImageFormat&) const = default;
};

/// A view of one sample, which lies channels-last: row, column, channel.
template <class Byte>
struct BasicImage : ImageFormat {
  Byte* data = nullptr;
};
using ImageIn = BasicImage<const std::byte>;
using ImageOut = BasicImage<std::byte>;

/// A step between a dataset's first input and the batch.
class Transform : public Component {
 public:
  static constexpr std::string_view kKind = "transform";
  ~Transform() override;

  /// What becomes of `input`. Throws an InputError, to which the place in the config is added, if it does
  /// not fit.
  [[nodiscard]] virtual ImageFormat output(const ImageFormat& input) const { return input; }
  /// Writes all of `out`. Called from several threads; `rng` must be its only source of randomness.
  virtual void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const = 0;

  /// Whether `apply` also works with `in` and `out` at one address, which saves a copy.
  [[nodiscard]] virtual bool works_in_place() const { return false; }
  /// For a random transform, the list of transforms that stands in for it in validation and test.
  /// Every transform that draws from `rng` must have one, if only an empty one.
  [[nodiscard]] virtual std::optional<Value> stand_in(const ImageFormat& /*input*/) const { return {}; }
  /// For a random transform that shrinks: a fixed one that may go before it at no loss of detail, so that
  /// large photos take less room in the cache.
  [[nodiscard]] virtual Value reduction() const { return {}; }
};

/// A random transform that validation and test leave out.
class Augmentation : public Transform {
 public:
  ~Augmentation() override;
  [[nodiscard]] std::optional<Value> stand_in(const ImageFormat& input) const override;
};

/// Gives floats: `value * scale + shift`. Neighbours of this kind are fused into one pass.
class Rescaling : public Transform {
 public:
  struct Line {
    double scale = 1;
    double shift = 0;
  };
  ~Rescaling() override;

  /// A line for each channel, or one for all. Throws as `output` does.
  [[nodiscard]] virtual std::vector<Line> lines(const ImageFormat& input) const = 0;

  [[nodiscard]] ImageFormat output(const ImageFormat& input) const final;
  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const final;
};

}  // namespace vega
