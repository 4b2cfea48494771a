#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "vega/transform.hpp"

namespace vega::datasets {

/// Calls `action` with pointers to the numbers of both images, which are bytes or floats.
template <class Action>
void with_numbers(const ImageIn& in, const ImageOut& out, const Action& action) {
  if (in.dtype == DType::u8) {
    action(reinterpret_cast<const std::uint8_t*>(in.data), reinterpret_cast<std::uint8_t*>(out.data));
  } else {
    action(reinterpret_cast<const float*>(in.data), reinterpret_cast<float*>(out.data));
  }
}

/// Calls `action` with `count`, as a compile-time constant where it is that of a grey or colour pixel.
template <class Action>
void with_constant(std::size_t count, const Action& action) {
  switch (count) {
    case 1:
      return action(std::integral_constant<std::size_t, 1>());
    case 3:
      return action(std::integral_constant<std::size_t, 3>());
    case sizeof(float):
      return action(std::integral_constant<std::size_t, sizeof(float)>());
    case 3 * sizeof(float):
      return action(std::integral_constant<std::size_t, 3 * sizeof(float)>());
    default:
      return action(count);
  }
}

inline void store(float value, float& out) { out = value; }
inline void store(float value, std::uint8_t& out) {
  out = static_cast<std::uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F));
}

template <class T>
void store_all(const float* __restrict values, T* __restrict out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) store(values[i], out[i]);
}

}  // namespace vega::datasets
