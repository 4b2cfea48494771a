#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/pickle/pickle.hpp"
#include "vega/files.hpp"

namespace vega::datasets {

constexpr std::int64_t kCifarSide = 32;

/// A batch of CIFAR, of the binary or the Python edition. Each fault is an InputError that names the file.
class CifarFile {
 public:
  /// CIFAR-100 has a coarse and a fine label for each image, of which the fine one counts.
  CifarFile(const std::filesystem::path& file, bool fine_labels);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t label(std::int64_t record) const;
  /// Channels-last.
  void read(std::int64_t record, std::span<std::uint8_t> image) const;

 private:
  void open_records(bool fine_labels);
  void open_pickle(bool fine_labels);

  std::filesystem::path path_;
  MappedFile mapped_;
  std::optional<pickle::Pickle> pickle_;
  std::vector<std::int64_t> pickled_labels_;
  /// Each record ends with a red, a green and a blue plane.
  std::string_view records_;
  std::int64_t record_bytes_ = 0;
  std::int64_t size_ = 0;
};

/// The `count` class names in the Python edition's file of them.
std::vector<std::string> read_pickled_names(const std::filesystem::path& file, bool fine_labels,
                                            std::size_t count);

}  // namespace vega::datasets
