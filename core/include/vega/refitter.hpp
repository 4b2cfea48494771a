#pragma once

#include <cstdint>
#include <string_view>

#include "vega/data_source.hpp"
#include "vega/model.hpp"

namespace vega {

/// Applies a description's `_arch_params` to a trained model, and mends it on training data. A step's
/// `model.refitter` names one.
class Refitter : public Component {
 public:
  static constexpr std::string_view kKind = "refitter";
  ~Refitter() override;

  /// The weights for the graph that `apply_arch_params` gives. `data` must be open.
  [[nodiscard]] virtual Weights cut(const Model& model, const Value& arch_params, const DataSource& data,
                                    std::int64_t seed) const = 0;
};

}  // namespace vega
