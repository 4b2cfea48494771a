// The activation functions and their derivatives. At kinks and on NaN they follow PyTorch.
#if defined(VEGA_KERNELS_ACTIVATION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VEGA_KERNELS_ACTIVATION_INL
#undef VEGA_KERNELS_ACTIVATION_INL
#else
#define VEGA_KERNELS_ACTIVATION_INL
#endif

#include "vectors-inl.hpp"
#include "vega/kernels/pointwise.hpp"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace vega::kernels::HWY_NAMESPACE::simd {

HWY_INLINE Vector only_between(Vector x, float low, float high, Vector value) {
  return hn::IfThenElseZero(hn::And(hn::Gt(x, splat(low)), hn::Lt(x, splat(high))), value);
}

HWY_INLINE Vector exponential(Vector x) { return hn::Exp(kFloats, at_most(at_least(x, -87), 87)); }

HWY_INLINE Vector sigmoid(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Div(splat(1), hn::Add(splat(1), exponential(hn::Neg(x)))));
}

HWY_INLINE Vector hyperbolic_tangent(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloats, x));
}

HWY_INLINE Vector hard_sigmoid(Vector x) {
  return at_most(at_least(hn::MulAdd(x, splat(1.0F / 6), splat(0.5F)), 0), 1);
}

template <Function kFunction>
HWY_INLINE Vector activate(Vector x, Vector slope) {
  switch (kFunction) {
    case Function::kIdentity:
      return x;
    case Function::kRelu:
      return at_least(x, 0);
    case Function::kRelu6:
      return at_most(at_least(x, 0), 6);
    case Function::kLeakyRelu:
      return hn::IfThenElse(hn::Gt(x, zero()), x, hn::Mul(x, slope));
    case Function::kHardSwish:
      return hn::Mul(x, hard_sigmoid(x));
    case Function::kHardSigmoid:
      return hard_sigmoid(x);
    case Function::kSigmoid:
      return sigmoid(x);
    case Function::kTanh:
      return hyperbolic_tangent(x);
    case Function::kSilu:
      return hn::Mul(x, sigmoid(x));
  }
  return x;
}

/// `gradient` times the derivative at `x`.
template <Function kFunction>
HWY_INLINE Vector chain(Vector gradient, Vector x, Vector slope) {
  switch (kFunction) {
    case Function::kIdentity:
      return gradient;
    case Function::kRelu:
      return hn::IfThenZeroElse(hn::Le(x, zero()), gradient);
    case Function::kRelu6:
      return only_between(x, 0, 6, gradient);
    case Function::kLeakyRelu:
      return hn::IfThenElse(hn::Gt(x, zero()), gradient, hn::Mul(gradient, slope));
    case Function::kHardSwish: {
      const Vector ramp = hn::Mul(gradient, hn::MulAdd(x, splat(1.0F / 3), splat(0.5F)));
      return hn::IfThenElse(hn::Ge(x, splat(3)), gradient, only_between(x, -3, 3, ramp));
    }
    case Function::kHardSigmoid:
      return only_between(x, -3, 3, hn::Mul(gradient, splat(1.0F / 6)));
    case Function::kSigmoid: {
      const Vector y = sigmoid(x);
      return hn::Mul(gradient, hn::NegMulAdd(y, y, y));
    }
    case Function::kTanh: {
      const Vector y = hyperbolic_tangent(x);
      return hn::Mul(gradient, hn::NegMulAdd(y, y, splat(1)));
    }
    case Function::kSilu: {
      const Vector gate = sigmoid(x);
      return hn::Mul(gradient, hn::MulAdd(x, hn::NegMulAdd(gate, gate, gate), gate));
    }
  }
  return gradient;
}

/// Calls `Kernel<function>::run(job)`.
template <template <Function> class Kernel, Function kCandidate = Function::kSilu, class Job>
HWY_INLINE void run_function(Function function, const Job& job) {
  if (function == kCandidate) return Kernel<kCandidate>::run(job);
  if constexpr (kCandidate != Function::kIdentity) {
    run_function<Kernel, static_cast<Function>(static_cast<int>(kCandidate) - 1)>(function, job);
  }
}

}  // namespace vega::kernels::HWY_NAMESPACE::simd
HWY_AFTER_NAMESPACE();

#endif
