#pragma once

#include "vega/model.hpp"

namespace vega {

/// A model that infers the same with less: without dropout and unused layers, and with each batch norm that
/// alone reads a convolution or linear layer folded into it. The layers that remain keep their names.
Model fold_for_inference(const Model& model);

}  // namespace vega
