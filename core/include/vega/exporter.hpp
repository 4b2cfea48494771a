#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "vega/model.hpp"

namespace vega {

/// Writes a model in another program's format.
class Exporter : public Component {
 public:
  static constexpr std::string_view kKind = "exporter";
  ~Exporter() override;

  /// Such as `.pth`.
  [[nodiscard]] virtual std::string extension() const = 0;
  virtual void write(const Model& model, const std::filesystem::path& file) const = 0;
};

}  // namespace vega
