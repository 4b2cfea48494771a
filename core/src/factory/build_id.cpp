#include <elf.h>

#include <algorithm>

#include "factory/library.hpp"
#include "vega/files.hpp"

namespace vega {
namespace {

/// Up to `size` bytes; fewer where the file is cut short.
std::string_view part_of(std::string_view file, std::size_t start, std::size_t size) {
  return file.substr(std::min(start, file.size()), size);
}

/// What the file lacks of the record is zero.
template <class Record>
Record record_at(std::string_view file, std::size_t start) {
  Record record{};
  const std::string_view bytes = part_of(file, start, sizeof record);
  std::ranges::copy(bytes, reinterpret_cast<char*>(&record));
  return record;
}

}  // namespace

std::string build_id(const std::filesystem::path& library) {
  const MappedFile mapped(library);
  const std::string_view file = mapped.text();
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = record_at<Elf64_Shdr>(file, header.e_shoff + (index * sizeof(Elf64_Shdr)));
    if (section.sh_type == SHT_NOTE &&
        record_at<Elf64_Nhdr>(file, section.sh_offset).n_type == NT_GNU_BUILD_ID)
      return checksum(part_of(file, section.sh_offset, section.sh_size));
  }
  return checksum(file);
}

}  // namespace vega
