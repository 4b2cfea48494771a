#include "data/cache.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "vega/descriptor.hpp"
#include "vega/error.hpp"

namespace vega::data {
namespace {

namespace fs = std::filesystem;

// A file is this line, the checksum of the content, the length of the file, padding, the content and the
// tail. The number must rise when the layout of any content changes, or the way in which it is drawn.
constexpr std::string_view kVersionLine = "vega cache 2\n";
constexpr std::size_t kChecksumSize = 16;
constexpr std::size_t kLengthStart = kVersionLine.size() + kChecksumSize;
constexpr std::size_t kHeaderSize = 64;

}  // namespace

std::optional<std::int64_t> CacheFile::Tail::append(std::span<const std::byte> piece) {
  std::size_t offset = size_;
  do {
    if (static_cast<double>(offset + piece.size()) > limit_) return {};
  } while (!size_.compare_exchange_weak(offset, offset + piece.size()));
  const auto first = static_cast<off_t>(start_ + offset);
  for (std::size_t done = 0; done < piece.size();) {
    const ssize_t written = ::pwrite(descriptor_, piece.data() + done, piece.size() - done, first + done);
    if (written < 0 && errno != EINTR) throw_errno("write", name_);
    done += std::max<ssize_t>(written, 0);
  }
  return offset;
}

void CacheFile::write_filled(const fs::path& file, const FillWithTail& fill) const {
  const std::size_t total = kHeaderSize + size_;
  const Descriptor opened(file, O_RDWR | O_CREAT | O_TRUNC);
  // Without reserved room, a full disk would be a bus error in the middle of `fill`.
  errno = total > fs::space(file).available ? ENOSPC : ::posix_fallocate(opened.get(), 0, total);
  if (errno != 0) throw_errno(fmt::format("reserve {} bytes for", total), file.native());
  void* address = ::mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_SHARED, opened.get(), 0);
  if (address == MAP_FAILED) throw_errno("map", file.native());
  const auto unmap = [total](char* start) { ::munmap(start, total); };
  const std::unique_ptr<char, decltype(unmap)> mapped(static_cast<char*>(address), unmap);

  const std::span content(mapped.get() + kHeaderSize, size_);
  Tail tail(opened.get(), total, file);
  fill(std::as_writable_bytes(content), tail);
  std::ranges::copy(std::string(kVersionLine) + checksum({content.data(), size_}), mapped.get());
  const std::uint64_t length = total + tail.size_;
  std::memcpy(mapped.get() + kLengthStart, &length, sizeof length);
  if (::msync(address, total, MS_SYNC) != 0) throw_errno("write", file.native());
}

CacheFile::CacheFile(const fs::path& folder, std::string_view key, std::size_t size, const Fill& fill)
    : CacheFile(folder, key, size, [&](std::span<std::byte> content, Tail& /*tail*/) { fill(content); }) {}

CacheFile::CacheFile(const fs::path& folder, std::string_view key, std::size_t size, const FillWithTail& fill)
    : size_(size) {
  const std::string stem = folder / checksum(fmt::format("{}{}\n{}", kVersionLine, size, key));
  const fs::path file = stem + ".cache";
  if (map_if_whole(file)) return;

  fs::create_directories(folder);
  const Descriptor turn(stem + ".lock", O_RDWR | O_CREAT);
  turn.lock(file.native());
  if (map_if_whole(file)) return;
  const fs::path aside = stem + ".partial";
  try {
    write_filled(aside, fill);
  } catch (...) {
    std::error_code ignored;
    fs::remove(aside, ignored);
    throw;
  }
  fs::rename(aside, file);
  file_ = std::make_unique<MappedFile>(file);
}

bool CacheFile::map_if_whole(const fs::path& file) {
  std::error_code error;
  if (fs::file_size(file, error) < kHeaderSize + size_ || error) return false;
  file_ = std::make_unique<MappedFile>(file);
  std::uint64_t length = 0;
  std::memcpy(&length, file_->text().data() + kLengthStart, sizeof length);
  return file_->text().starts_with(kVersionLine) && length == file_->text().size();
}

std::span<const std::byte> CacheFile::content() const { return file_->bytes().subspan(kHeaderSize, size_); }
std::span<const std::byte> CacheFile::tail() const { return file_->bytes().subspan(kHeaderSize + size_); }

std::string CacheFile::content_checksum() const {
  return std::string(file_->text().substr(kVersionLine.size(), kChecksumSize));
}

}  // namespace vega::data
