// The operations of networks for tables.
#pragma once

#include "builder.hpp"

namespace vega::native {

/// `x` is the caller's input of 64-bit integers.
Buffer* embedding(Builder& builder, Buffer* x, Index codes, Index width, Parameter table);

/// `x` has `rows` pixels, or one that serves them all. The weights are channels by rows.
Buffer* affine_rows(Builder& builder, Buffer* x, Index rows, Parameter weight, Parameter bias);

}  // namespace vega::native
