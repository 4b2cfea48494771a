#include "datasets/transforms/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "datasets/transforms/pixels.hpp"

namespace vega::datasets {

void describe_size(Schema& s, std::vector<int>& size, const char* help) {
  s.field("size", size, help).required().at_least(1).at_most(kLongestSide);
}

Size size_from(const std::vector<int>& size) {
  if (size.empty() || size.size() > 2)
    throw ParameterError("size", "expected one number, or [height, width]");
  return {size.front(), size.back()};
}

Interval interval_from(std::string_view key, const std::vector<double>& ends) {
  if (ends.size() != 2 || ends[0] > ends[1] || !std::isfinite(ends[1] - ends[0])) {
    throw ParameterError(key, "expected [low, high], got {}", Value::list_of(ends));
  }
  return {ends[0], ends[1]};
}

Interval interval_around(double centre, std::string_view key, const std::vector<double>& ends) {
  if (ends.size() != 1) return interval_from(key, ends);
  if (ends[0] < 0) throw ParameterError(key, "a single number must be at least 0, got {}", ends[0]);
  return interval_from(key, {centre - ends[0], centre + ends[0]});
}

Interpolation interpolation_from(const Value& value) {
  if (value == "nearest" || value == 0) return Interpolation::nearest;
  if (value == "nearest-exact") return Interpolation::nearest_exact;
  if (value == "bilinear" || value == 2) return Interpolation::bilinear;
  if (value == "bicubic" || value == 3) return Interpolation::bicubic;
  throw ParameterError("interpolation", "'{}' is not a valid choice{}", value,
                       suggest(format_as(value), {"nearest", "nearest-exact", "bilinear", "bicubic"}));
}

void Fill::describe(Schema& s, std::vector<double>& values) {
  s.field("fill", values, "The value of pixels outside the image: one, or one for each channel.");
}

Fill::Fill(const std::vector<double>& values) : values_(values.begin(), values.end()) {
  if (values.empty()) throw ParameterError("fill", "expected one number, or one for each channel");
}

void Fill::check(const ImageFormat& format) const {
  if (values_.size() != 1 && std::ssize(values_) != format.channels) {
    throw InputError(Origin{}, "'fill' has {} values for {} channels", values_.size(), format.channels);
  }
  const auto is_byte = [](float value) { return value >= 0 && value <= 255; };
  if (format.dtype == DType::u8 && !std::ranges::all_of(values_, is_byte)) {
    throw InputError("before ToTensor, 'fill' must lie between 0 and 255");
  }
}

void Fill::paint(const ImageOut& image) const {
  const std::size_t bytes = image.bytes();
  if (std::ranges::all_of(values_, [](float value) { return value == 0; })) {
    std::memset(image.data, 0, bytes);
    return;
  }
  with_numbers({image, image.data}, image, [&](const auto* /*in*/, auto* out) {
    for (int index = 0; index < image.channels; ++index) store(channel(index), out[index]);
  });
  for (std::size_t done = image.pixel_bytes(); done < bytes; done *= 2) {
    std::memcpy(image.data + done, image.data, std::min(done, bytes - done));
  }
}

}  // namespace vega::datasets
