#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "vega/files.hpp"

namespace vega::data {

/// Bytes that are made once, kept in a folder, and mapped by every process that needs them.
class CacheFile {
 public:
  using Fill = std::function<void(std::span<std::byte>)>;

  /// `key` holds all that determines the content. If no file has it, `fill` gets `size` zeros to write over,
  /// while other processes wait. A process that is killed on the way leaves nothing that is later mapped.
  CacheFile(const std::filesystem::path& folder, std::string_view key, std::size_t size, const Fill& fill);

  /// Aligned to a cache line.
  [[nodiscard]] std::span<const std::byte> content() const;
  [[nodiscard]] std::string content_checksum() const;

 private:
  bool map_if_whole(const std::filesystem::path& file, std::size_t size);

  std::unique_ptr<MappedFile> file_;
};

}  // namespace vega::data
