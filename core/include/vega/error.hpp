#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vega {

/// Where a setting was written. It follows the value through `ref`, anchors, overlays and sampling.
struct Origin {
  std::string file;
  int line = 0;
  int column = 0;
  std::string key;
  /// Whether the value has a YAML anchor.
  bool anchor = false;

  /// `file:line:column: key: `, with unknown parts left out.
  [[nodiscard]] std::string prefix() const;
};

/// A fault in usage, config or data, which the user can mend. The program exits with status 2.
/// Any other exception means that the run failed.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  template <class... Args>
  InputError(const Origin& origin, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(origin.prefix() + fmt::format(format, std::forward<Args>(args)...)) {}
  ~InputError() override;
};

/// Thrown by a class's constructor against one of its parameters. ClassFactory adds where that was written.
class ParameterError : public InputError {
 public:
  template <class... Args>
  ParameterError(std::string_view parameter, fmt::format_string<Args...> format, Args&&... args)
      : InputError(fmt::format(format, std::forward<Args>(args)...)), parameter_(parameter) {}
  ~ParameterError() override;

  [[nodiscard]] const std::string& parameter() const { return parameter_; }

 private:
  std::string parameter_;
};

/// `; did you mean 'x'?` for the valid name nearest to `name`, with the others listed when it is not close.
std::string suggest(std::string_view name, const std::vector<std::string>& valid);

}  // namespace vega
