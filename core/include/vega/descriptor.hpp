#pragma once

#include <unistd.h>

#include <filesystem>
#include <string_view>
#include <utility>

namespace vega {

/// Owns an open file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  /// Opens `file` so that child processes do not inherit it. Failure is a `std::system_error` that names it.
  Descriptor(const std::filesystem::path& file, int flags);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  /// Waits for the lock on the file, which holds until it is closed. `name` is for the error.
  void lock(std::string_view name) const;
  /// Writes all of `content`. `name` is for the error.
  void write(std::string_view content, std::string_view name) const;

 private:
  int number_;
};

/// Throws `errno` as a `std::system_error` that reads "cannot <action> <subject>: <cause>".
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject);

}  // namespace vega
