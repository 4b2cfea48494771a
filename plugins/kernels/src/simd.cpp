#include "vega/kernels/simd.hpp"

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd.cpp"
#include <hwy/foreach_target.h>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE {
Index lane_count() { return simd::kLanes; }
const char* name() { return hwy::TargetName(HWY_TARGET); }
}  // namespace vega::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#if HWY_ARCH_X86
#include <xmmintrin.h>
#endif

namespace vega::kernels {
namespace {

#if HWY_ARCH_X86
constexpr std::uint64_t kFlushBits = 0x8040;  // Flush to zero, and denormals are zero.
std::uint64_t read_control() { return _mm_getcsr(); }
void write_control(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif HWY_ARCH_ARM_A64
constexpr std::uint64_t kFlushBits = 1U << 24U;
std::uint64_t read_control() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void write_control(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr std::uint64_t kFlushBits = 0;
std::uint64_t read_control() { return 0; }
void write_control(std::uint64_t /*bits*/) {}
#endif

}  // namespace

HWY_EXPORT(lane_count);
HWY_EXPORT(name);

Index lanes() { return HWY_DYNAMIC_DISPATCH(lane_count)(); }
const char* target_name() { return HWY_DYNAMIC_DISPATCH(name)(); }

Index pitch_for(Index channels) {
  const Index pitch = round_up(channels, lanes());
  return pitch % 256 == 0 ? pitch + 16 : pitch;
}

FlushDenormals::FlushDenormals() : saved_(read_control()) { write_control(saved_ | kFlushBits); }
FlushDenormals::~FlushDenormals() { write_control(saved_); }

}  // namespace vega::kernels
#endif
