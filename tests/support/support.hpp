#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>

#include "vega/class_factory.hpp"
#include "vega/tensor.hpp"

namespace vega {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
void PrintTo(const Value& value, std::ostream* out);

namespace test {

/// A new folder, removed with its content at the end.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Parses YAML as if it were the file `test.yaml`.
Value yaml(const std::string& text);
/// The built-in classes.
const ClassFactory& factory();
std::filesystem::path source_folder();
std::filesystem::path build_folder();
/// The message of the InputError that `action` throws, or "no error".
std::string input_error(const std::function<void()>& action);
/// Both must have the same tensors.
double largest_difference(const Weights& a, const Weights& b);

}  // namespace test
}  // namespace vega
