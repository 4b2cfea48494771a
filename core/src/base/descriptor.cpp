#include "vega/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <system_error>

namespace vega {

void throw_errno(std::string_view action, std::string_view subject) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), fmt::format("cannot {} {}", action, subject));
}

Descriptor::Descriptor(const std::filesystem::path& file, int flags)
    : number_(::open(file.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) throw_errno("open", file.native());
}

void Descriptor::lock(std::string_view name) const {
  while (::flock(number_, LOCK_EX) != 0) {
    if (errno != EINTR) throw_errno("lock", name);
  }
}

void Descriptor::write(std::string_view content, std::string_view name) const {
  while (!content.empty()) {
    const ssize_t written = ::write(number_, content.data(), content.size());
    if (written < 0 && errno != EINTR) throw_errno("write", name);
    if (written > 0) content.remove_prefix(written);
  }
}

}  // namespace vega
