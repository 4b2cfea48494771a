#pragma once

#include <filesystem>
#include <string_view>

#include "vega/model.hpp"

namespace vega {

/// Reads a whole model, structure and weights, from another program's format. `model.importer` names one for
/// `model.import_file`. Trials load the weights from that file, so a `WeightsReader` must know it too.
class Importer : public Component {
 public:
  static constexpr std::string_view kKind = "importer";
  ~Importer() override;

  /// An image input takes the height and width of `sample`, if that is an image too. Whatever is wrong or not
  /// supported is an InputError that names it and the file.
  [[nodiscard]] virtual Model read(const std::filesystem::path& file, const Shape& sample) const = 0;
};

}  // namespace vega
