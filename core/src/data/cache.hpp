#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "vega/files.hpp"

namespace vega::data {

/// Bytes that are made once, kept in a folder, and mapped by every process that needs them.
class CacheFile {
 public:
  /// Takes pieces whose sizes are not known beforehand, from several threads. Nothing waits for them to reach
  /// the disk, so after a loss of power they may be wrong: the caller must keep checksums.
  class Tail {
   public:
    void limit_to(double bytes) { limit_ = bytes; }
    /// Where in the tail the piece lies. Nothing if it would exceed the limit.
    std::optional<std::int64_t> append(std::span<const std::byte> piece);

   private:
    friend class CacheFile;
    Tail(int descriptor, std::size_t start, std::string name)
        : descriptor_(descriptor), start_(start), name_(std::move(name)) {}

    int descriptor_;
    std::size_t start_;
    std::string name_;
    double limit_ = 0;
    std::atomic<std::size_t> size_ = 0;
  };
  using Fill = std::function<void(std::span<std::byte>)>;
  using FillWithTail = std::function<void(std::span<std::byte>, Tail&)>;

  /// `key` holds all that determines the content. If no file has it, `fill` gets `size` zeros to write over,
  /// while other processes wait. A process that is killed on the way leaves nothing that is later mapped.
  CacheFile(const std::filesystem::path& folder, std::string_view key, std::size_t size, const Fill& fill);
  CacheFile(const std::filesystem::path& folder, std::string_view key, std::size_t size,
            const FillWithTail& fill);

  /// Aligned to a cache line.
  [[nodiscard]] std::span<const std::byte> content() const;
  [[nodiscard]] std::string content_checksum() const;
  [[nodiscard]] std::span<const std::byte> tail() const;

 private:
  void write_filled(const std::filesystem::path& file, const FillWithTail& fill) const;
  bool map_if_whole(const std::filesystem::path& file);

  std::size_t size_;
  std::unique_ptr<MappedFile> file_;
};

}  // namespace vega::data
