#include "plugins/losses/exponential.hpp"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/losses/exponential.cpp"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vega::scoring::HWY_NAMESPACE {

void exponentiate_lanes(float* values, std::size_t size) {
  namespace hn = hwy::HWY_NAMESPACE;
  // A probability below e^-50 changes no weight, but would spread slow subnormal numbers through the
  // gradients.
  constexpr float kLowest = -50;
  const hn::ScalableTag<float> tag;
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    const auto power = hn::LoadN(tag, values + i, size - i);
    const auto lowest = hn::Set(tag, kLowest);
    hn::StoreN(hn::IfThenZeroElse(hn::Lt(power, lowest), hn::Exp(tag, hn::Max(power, lowest))), tag,
               values + i, size - i);
  }
}

}  // namespace vega::scoring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vega::scoring {

HWY_EXPORT(exponentiate_lanes);
void exponentiate(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(exponentiate_lanes)(values.data(), values.size());
}

}  // namespace vega::scoring
#endif
