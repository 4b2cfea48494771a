#include "vega/tensor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace vega {

std::size_t size_of(DType dtype) {
  switch (dtype) {
    case DType::u8:
      return sizeof(std::uint8_t);
    case DType::f32:
      return sizeof(float);
    case DType::i64:
      break;
  }
  return sizeof(std::int64_t);
}

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::string to_string(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

void transpose_samples(std::span<const float> from, std::span<float> to, std::int64_t rows,
                       std::int64_t columns) {
  if (rows == 1 || columns == 1) {
    std::ranges::copy(from, to.begin());
    return;
  }
  for (std::int64_t start = 0; start < std::ssize(from); start += rows * columns) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row)
        to[start + (column * rows) + row] = from[start + (row * columns) + column];
    }
  }
}

Tensor::Tensor(DType dtype, Shape shape)
    : dtype(dtype), shape(std::move(shape)), bytes(element_count(this->shape) * size_of(dtype)) {}

}  // namespace vega
