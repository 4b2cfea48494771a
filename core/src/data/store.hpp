#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/cache.hpp"
#include "data/section.hpp"

namespace vega::data {

/// One input, or the targets, of all samples of a split.
struct Column {
  const std::byte* data = nullptr;
  std::size_t stride = 0;
  [[nodiscard]] const std::byte* at(std::int64_t index) const { return data + (index * stride); }
};

/// What a dataset says of itself before it is read, checked.
struct Outline {
  Outline(const Section& section, const Dataset& dataset);

  Signature signature;
  BySplit<std::int64_t> sizes;
  std::vector<std::filesystem::path> files;
  std::string variant;
  /// Whether it is an ImageDataset, whose images the Store leaves to `Pictures`.
  bool any_size;
};

/// A dataset's samples, decoded once into the cache.
class Store {
 public:
  Store(const Section& section, const Outline& outline, const std::filesystem::path& cache, int threads);

  /// The inputs, and last the targets.
  [[nodiscard]] std::vector<Column> columns(Split split) const;
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  /// Changes when the dataset's keys, its files or its library do.
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  void decode(const Section& section, const Outline& outline, const std::filesystem::path& cache,
              std::span<std::byte> content, int threads) const;

  std::vector<std::size_t> strides_;
  BySplit<std::vector<std::size_t>> offsets_;
  std::optional<CacheFile> file_;
  std::string key_;
  std::string fingerprint_;
};

}  // namespace vega::data
