#include <cstring>

#include "datasets/datasets.hpp"
#include "datasets/transforms/pixels.hpp"

namespace vega::datasets {
namespace {

/// Writes the pixels of a row in reverse, a word at a time while a word fits.
template <class PixelBytes>
void mirror_row(const std::byte* in, std::byte* out, std::size_t width, PixelBytes pixel) {
  std::size_t x = 0;
  if (pixel == 1) {
    for (; x + 8 <= width; x += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, in + width - x - 8, 8);
      word = __builtin_bswap64(word);
      std::memcpy(out + x, &word, 8);
    }
  } else if (pixel == 3 && width > 2) {
    // The fourth byte is a neighbour's, and the next pixel writes over it.
    std::memcpy(out, in + ((width - 1) * 3), 3);
#pragma GCC unroll 4
    for (x = 1; x < width - 1; ++x) std::memcpy(out + (x * 3), in + ((width - 1 - x) * 3), 4);
  }
  for (; x < width; ++x) std::memcpy(out + (x * pixel), in + ((width - 1 - x) * pixel), pixel);
}

void flip_horizontally(const ImageIn& in, const ImageOut& out) {
  with_constant(in.pixel_bytes(), [&](auto pixel) {
    const std::size_t row = in.width * pixel;
    for (int y = 0; y < in.height; ++y)
      mirror_row(in.data + (y * row), out.data + (y * row), in.width, pixel);
  });
}

void flip_vertically(const ImageIn& in, const ImageOut& out) {
  const std::size_t row = in.width * in.pixel_bytes();
  for (int y = 0; y < in.height; ++y)
    std::memcpy(out.data + (y * row), in.data + ((in.height - 1 - y) * row), row);
}

template <void (*Flip)(const ImageIn&, const ImageOut&)>
class RandomFlip final : public Augmentation {
 public:
  struct Params {
    double p = 0.5;

    void describe(Schema& s) { s.field("p", p, "The chance of a flip.").at_least(0).at_most(1); }
  };

  explicit RandomFlip(Params params) : chance_(params.p) {}

  void apply(const ImageIn& in, const ImageOut& out, Rng& rng) const override {
    if (rng.chance(chance_)) {
      Flip(in, out);
    } else {
      std::memcpy(out.data, in.data, in.bytes());
    }
  }

 private:
  double chance_;
};

}  // namespace

void add_flip_transforms(Registry& registry) {
  registry.add<Transform, RandomFlip<flip_horizontally>>("RandomHorizontalFlip",
                                                         "Swaps left and right by chance.");
  registry.add<Transform, RandomFlip<flip_vertically>>("RandomVerticalFlip",
                                                       "Swaps top and bottom by chance.");
}

}  // namespace vega::datasets
