#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "vega/tensor.hpp"

namespace vega::datasets {

/// An array of bytes in the IDX format, gzipped or not. Each fault is an InputError that names the file.
class IdxFile {
 public:
  /// Reads the header, which must have this many dimensions.
  IdxFile(std::filesystem::path file, int dimensions);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::vector<std::uint8_t> read() const;

 private:
  std::filesystem::path path_;
  Shape shape_;
};

}  // namespace vega::datasets
