#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string>

#include "vega/files.hpp"
#include "vega/rng.hpp"

namespace vega::test {

/// A PPM image of noise, in which one channel is brighter than the others.
inline void write_photo(const std::filesystem::path& file, int height, int width, int bright_channel = 0) {
  Rng rng = Rng(height).derive(width).derive(file.filename().string());
  std::string content = fmt::format("P6\n{} {}\n255\n", width, height);
  for (int i = 0; i < height * width * 3; ++i)
    content += static_cast<char>(rng.below(128) + (i % 3 == bright_channel ? 128 : 0));
  write_file(file, content);
}

/// The classes `blue`, `green` and `red`, with `count` images of mixed sizes in each.
inline void write_classes(const std::filesystem::path& folder, int count, int least_side = 20) {
  int channel = 0;
  for (const char* name : {"red", "green", "blue"}) {
    for (int i = 0; i < count; ++i) {
      write_photo(folder / name / fmt::format("{}{}.ppm", folder.filename().string(), i),
                  least_side + (i * 7 % 13), least_side + (i * 5 % 17), channel);
    }
    ++channel;
  }
}

}  // namespace vega::test
