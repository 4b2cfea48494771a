#pragma once

#include "tests/support/program.hpp"

namespace vega::test {

/// The folder of someone who follows the manual: the checkout's examples, and small stand-ins for the files
/// of their own that the pages speak of.
class Reader : public Workplace {
 public:
  Reader();

  /// Runs a line of shell with `vega` on the path. A config that it runs is `scaled_down`.
  [[nodiscard]] Outcome type(std::string command) const;
  /// Writes an overlay with which `config` trains little, and returns its name. Every step still runs.
  [[nodiscard]] std::string scaled_down(const std::filesystem::path& config) const;
};

}  // namespace vega::test
