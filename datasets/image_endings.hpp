#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <string>
#include <string_view>

namespace vega::datasets {

inline constexpr auto kImageEndings =
    std::to_array<std::string_view>({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff",
                                     ".gif", ".bmp", ".ppm", ".pgm", ".heic", ".heif", ".avif"});

inline bool has_image_ending(const std::filesystem::path& file) {
  std::string ending = file.extension();
  for (char& letter : ending) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::find(kImageEndings, ending) != kImageEndings.end();
}

}  // namespace vega::datasets
