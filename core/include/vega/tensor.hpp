#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace vega {

enum class DType : std::uint8_t { u8, f32, i64 };
std::size_t size_of(DType dtype);

using Shape = std::vector<std::int64_t>;
std::int64_t element_count(const Shape& shape);
/// Such as `3x32x32`.
std::string to_string(const Shape& shape);

/// A dense array in host memory. Copies are deep.
struct Tensor {
  Tensor() = default;
  /// Filled with zeros.
  Tensor(DType dtype, Shape shape);

  template <class T>
  std::span<T> as() {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  /// What lies under one index of the first dimension, such as one sample of a batch.
  template <class T = std::byte>
  std::span<T> row(std::int64_t index) {
    const std::size_t size = as<T>().size() / shape.front();
    return as<T>().subspan(index * size, size);
  }
  template <class T = std::byte>
  [[nodiscard]] std::span<const T> row(std::int64_t index) const {
    return const_cast<Tensor&>(*this).row<T>(index);
  }
  bool operator==(const Tensor&) const = default;

  DType dtype = DType::f32;
  Shape shape;
  std::vector<std::byte> bytes;
};

/// Turns each sample, a matrix of `rows` x `columns`, into its transpose. Images go from channels-last to
/// PyTorch's order with pixels as the rows, and back with channels as the rows.
void transpose_samples(std::span<const float> from, std::span<float> to, std::int64_t rows,
                       std::int64_t columns);

/// Tensors under PyTorch's names and in its layout.
using Weights = std::map<std::string, Tensor>;

struct TensorFile {
  Weights tensors;
  std::map<std::string, std::string> metadata;
};

/// A damaged file is an InputError that names it. Writing is atomic.
TensorFile read_safetensors(const std::filesystem::path& file);
void write_safetensors(const std::filesystem::path& file, const TensorFile& content);

}  // namespace vega
