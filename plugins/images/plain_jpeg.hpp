#pragma once

#include <cstdint>
#include <string_view>

#include "vega/image_dataset.hpp"

namespace vega::images {

constexpr std::int64_t kMostPixels = 250'000'000;

/// Decodes a flawless JPEG in colour or grey without EXIF data, and returns false for anything else. libvips
/// gives the same pixels, but for a small image it spends a third more time, much of it under locks that all
/// threads share.
bool decode_plain_jpeg(std::string_view content, Picture& into);

}  // namespace vega::images
