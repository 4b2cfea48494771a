#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vega {

/// A whole file, mapped read-only. A file that cannot be opened is an InputError.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view text() const { return {static_cast<const char*>(data_), size_}; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(text())); }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

std::string read_file(const std::filesystem::path& file);

/// Writes aside and renames, so that a reader finds the old content or the new, never a part.
/// Missing folders are made.
void write_file(const std::filesystem::path& file, std::string_view content);
void write_file(const std::filesystem::path& file, const std::vector<std::span<const std::byte>>& parts);

/// A 64-bit hash in hexadecimal, for finding damage and change. It is no defence against forgery.
std::string checksum(std::string_view content);
std::string file_checksum(const std::filesystem::path& file);

}  // namespace vega
