#include "data/rescale.hpp"

#include <stdexcept>

#include "data/machine.hpp"

namespace vega::data {
namespace {

/// A loop of this fixed length is vectorised whole, and its bytes fill the widest vector.
constexpr std::size_t kBlock = 64;

/// `scales` and `shifts` repeat after `period` numbers, and go on for a block more.
template <class T>
VEGA_VECTORIZED void rescale(const T* __restrict in, float* __restrict out, std::size_t count,
                             const float* __restrict scales, const float* __restrict shifts,
                             std::size_t period) {
  const auto convert = [&](std::size_t first, std::size_t phase, std::size_t length) {
    for (std::size_t i = 0; i < length; ++i) {
      out[first + i] = (static_cast<float>(in[first + i]) * scales[phase + i]) + shifts[phase + i];
    }
  };
  if (count < kBlock) return convert(0, 0, count);
  // The blocks at both ends overlap their neighbours, so that all others fill whole cache lines.
  convert(0, 0, kBlock);
  std::size_t first = kBlock - (reinterpret_cast<std::uintptr_t>(out) % kCacheLine / sizeof(float));
  for (std::size_t phase = first % period; first + kBlock <= count; first += kBlock) {
    convert(first, phase, kBlock);
    phase += phase + kBlock >= period ? kBlock - period : kBlock;
  }
  convert(count - kBlock, (count - kBlock) % period, kBlock);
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
  const std::size_t period = (kBlock + lines_.size() - 1) / lines_.size() * lines_.size();
  scales_.resize(period + kBlock);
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
            scales_.size() - kBlock);
  };
  if (in.dtype == DType::u8) {
    from(reinterpret_cast<const std::uint8_t*>(in.data));
  } else {
    from(reinterpret_cast<const float*>(in.data));
  }
}

}  // namespace vega::data
