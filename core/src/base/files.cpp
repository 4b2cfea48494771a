#include "vega/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <system_error>

#include "vega/descriptor.hpp"
#include "vega/error.hpp"

namespace vega {

namespace fs = std::filesystem;

MappedFile::MappedFile(const fs::path& file) {
  std::error_code error;
  size_ = fs::file_size(file, error);
  if (error) throw InputError(fmt::format("cannot read {}: {}", file.string(), error.message()));
  if (size_ == 0) return;
  try {
    const Descriptor opened(file, O_RDONLY);
    data_ = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, opened.get(), 0);
    if (data_ == MAP_FAILED) throw_errno("map", file.native());
  } catch (const std::system_error& failure) {
    throw InputError(failure.what());
  }
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

std::string read_file(const fs::path& file) { return std::string(MappedFile(file).text()); }

void write_file(const fs::path& file, std::string_view content) {
  write_file(file, std::vector{std::as_bytes(std::span(content))});
}

void write_file(const fs::path& file, const std::vector<std::span<const std::byte>>& parts) {
  if (file.has_parent_path()) fs::create_directories(file.parent_path());
  const fs::path aside = fmt::format("{}.{}.partial", file.string(), ::gettid());
  try {
    const Descriptor opened(aside, O_WRONLY | O_CREAT | O_TRUNC);
    for (const auto part : parts) {
      opened.write({reinterpret_cast<const char*>(part.data()), part.size()}, file.native());
    }
    fs::rename(aside, file);
  } catch (...) {
    std::error_code ignored;
    fs::remove(aside, ignored);
    throw;
  }
}

std::string checksum(std::string_view content) {
  return fmt::format("{:016x}", XXH3_64bits(content.data(), content.size()));
}

std::string file_checksum(const fs::path& file) { return checksum(MappedFile(file).text()); }

}  // namespace vega
