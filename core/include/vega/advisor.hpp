#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "vega/component.hpp"
#include "vega/value.hpp"

namespace vega {

/// The arguments of `vega init`. Paths are absolute and exist; what was not given is empty.
struct InitRequest {
  std::filesystem::path data;
  std::string target;
  std::filesystem::path weights;
  /// Further keys for `dataset.common`.
  Value common;
};

/// Looks at data and writes a config for it.
class Advisor : public Component {
 public:
  static constexpr std::string_view kKind = "advisor";
  ~Advisor() override;

  /// Whether the data is of this advisor's sort, at a glance.
  [[nodiscard]] virtual bool recognises(const InitRequest& request) const = 0;
  /// A short, commented config in YAML. A fault in the data or the request is an InputError.
  [[nodiscard]] virtual std::string propose(const InitRequest& request) const = 0;
};

}  // namespace vega
