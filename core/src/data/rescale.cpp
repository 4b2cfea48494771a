#include "data/rescale.hpp"

#include <numeric>
#include <stdexcept>

#if defined(__x86_64__) && !defined(__clang__)
#define VEGA_FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("default", "avx2", "arch=x86-64-v4")]]
#else
#define VEGA_FOR_EACH_VECTOR_WIDTH
#endif

namespace vega::data {
namespace {

/// A loop of this fixed length is vectorised whole.
constexpr std::size_t kBlock = 16;

template <class T>
VEGA_FOR_EACH_VECTOR_WIDTH void rescale(const T* __restrict in, float* __restrict out, std::size_t count,
                                        const float* __restrict scales, const float* __restrict shifts,
                                        std::size_t period) {
  std::size_t phase = 0;
  for (; count >= kBlock; count -= kBlock, in += kBlock, out += kBlock) {
    for (std::size_t i = 0; i < kBlock; ++i) {
      out[i] = (static_cast<float>(in[i]) * scales[phase + i]) + shifts[phase + i];
    }
    phase = phase + kBlock == period ? 0 : phase + kBlock;
  }
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = (static_cast<float>(in[i]) * scales[phase + i]) + shifts[phase + i];
  }
}

}  // namespace

void FusedRescaling::append(const std::vector<Rescaling::Line>& lines) {
  if (lines.size() != 1 && lines.size() != lines_.size()) {
    throw std::logic_error("a rescaling must give one line, or one for each channel");
  }
  for (std::size_t channel = 0; channel < lines_.size(); ++channel) {
    const Rescaling::Line& next = lines[channel % lines.size()];
    Rescaling::Line& line = lines_[channel];
    line = {line.scale * next.scale, (line.shift * next.scale) + next.shift};
  }
  scales_.resize(std::lcm(lines_.size(), kBlock));
  shifts_.resize(scales_.size());
  for (std::size_t i = 0; i < scales_.size(); ++i) {
    scales_[i] = static_cast<float>(lines_[i % lines_.size()].scale);
    shifts_[i] = static_cast<float>(lines_[i % lines_.size()].shift);
  }
}

ImageFormat FusedRescaling::output(const ImageFormat& input) const {
  return {DType::f32, input.channels, input.height, input.width};
}

void FusedRescaling::apply(const ImageIn& in, const ImageOut& out, Rng& /*rng*/) const {
  const auto from = [&](const auto* values) {
    rescale(values, reinterpret_cast<float*>(out.data), in.elements(), scales_.data(), shifts_.data(),
            scales_.size());
  };
  if (in.dtype == DType::u8) {
    from(reinterpret_cast<const std::uint8_t*>(in.data));
  } else {
    from(reinterpret_cast<const float*>(in.data));
  }
}

}  // namespace vega::data
