#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "vega/component.hpp"
#include "vega/graph.hpp"
#include "vega/rng.hpp"

namespace vega {

/// The rules of a plugin's own operation. To run, it derives from `TorchOperation`, which adds `forward`.
class Operation : public Component {
 public:
  static constexpr std::string_view kKind = "operation";
  ~Operation() override;

  [[nodiscard]] virtual Shape output_shape(const std::vector<Shape>& inputs) const = 0;
  /// Named without the node's prefix.
  [[nodiscard]] virtual std::vector<WeightSpec> weights(const std::vector<Shape>& inputs) const;
  /// Fills the fresh weight at `index` of `weights()`, which starts as zeros.
  virtual void initialize(std::size_t index, Tensor& weight, Rng& rng) const;
  [[nodiscard]] virtual std::int64_t multiply_accumulates(const std::vector<Shape>& inputs) const;
};

}  // namespace vega
