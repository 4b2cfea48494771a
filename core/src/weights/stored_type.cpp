#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "vega/weights_file.hpp"

namespace vega {
namespace {

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

float from_half(std::uint16_t bits) {
  const std::uint32_t moved = (bits & 0x7fffU) << 13U;
  const bool finite = (bits & 0x7c00U) != 0x7c00U;
  // The product mends the exponent's bias, for subnormal halves too.
  const float size =
      finite ? std::bit_cast<float>(moved) * 0x1p112F : std::bit_cast<float>(moved | 0x7f800000U);
  return (bits & 0x8000U) != 0 ? -size : size;
}

template <class From, class To>
Tensor converted(
    Shape shape, std::span<const std::byte> numbers,
    To (*convert)(From) = [](From number) { return static_cast<To>(number); }) {
  Tensor tensor(std::is_same_v<To, float> ? DType::f32 : DType::i64, std::move(shape));
  const std::byte* next = numbers.data();
  for (To& value : tensor.as<To>()) {
    From stored;
    std::memcpy(&stored, next, sizeof stored);
    next += sizeof stored;
    value = convert(stored);
  }
  return tensor;
}

Tensor copied(DType dtype, Shape shape, std::span<const std::byte> numbers) {
  Tensor tensor;
  tensor.dtype = dtype;
  tensor.shape = std::move(shape);
  tensor.bytes.assign(numbers.begin(), numbers.end());
  return tensor;
}

}  // namespace

std::size_t size_of(StoredType type) {
  constexpr std::array<std::size_t, 10> kSizes{1, 1, 1, 2, 4, 8, 2, 2, 4, 8};
  return kSizes.at(static_cast<std::size_t>(type));
}

Tensor widened(StoredType type, Shape shape, std::span<const std::byte> numbers) {
  switch (type) {
    case StoredType::boolean:
    case StoredType::u8:
      return copied(DType::u8, std::move(shape), numbers);
    case StoredType::i8:
      return converted<std::int8_t, std::int64_t>(std::move(shape), numbers);
    case StoredType::i16:
      return converted<std::int16_t, std::int64_t>(std::move(shape), numbers);
    case StoredType::i32:
      return converted<std::int32_t, std::int64_t>(std::move(shape), numbers);
    case StoredType::i64:
      return copied(DType::i64, std::move(shape), numbers);
    case StoredType::f16:
      return converted(std::move(shape), numbers, from_half);
    case StoredType::bf16:
      return converted(std::move(shape), numbers, from_bfloat);
    case StoredType::f64:
      return converted<double, float>(std::move(shape), numbers);
    case StoredType::f32:
      break;
  }
  return copied(DType::f32, std::move(shape), numbers);
}

}  // namespace vega
