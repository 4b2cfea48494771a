#pragma once

// Runs a rule that is written once, for one parameter, as a single vectorised pass on the host or as
// whole-array operations on a device.

#include <array>
#include <cmath>
#include <utility>

#include "vega/optimizer.hpp"
#include "vega/schema.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

// Clang cannot clone templates.
#if defined(__x86_64__) && !defined(__clang__)
#define VEGA_FOR_EACH_CPU [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define VEGA_FOR_EACH_CPU
#endif

namespace vega::optimizers {

using std::sqrt;
inline float max(float a, float b) { return a > b ? a : b; }

/// The averages of a dead unit's gradients decay into subnormal numbers, which many CPUs are very slow with.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(before_); }

 private:
  unsigned before_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

template <class Rule, std::size_t... kSlot>
VEGA_FOR_EACH_CPU void sweep(const Rule rule, std::size_t size, float* __restrict parameters,
                             const float* __restrict gradients, float* __restrict state,
                             std::index_sequence<kSlot...> /*slots*/) {
  for (std::size_t i = 0; i < size; ++i) {
    std::array<float, sizeof...(kSlot)> slots{state[(kSlot * size) + i]...};
    parameters[i] = rule(parameters[i], gradients[i], slots);
    ((state[(kSlot * size) + i] = slots[kSlot]), ...);
  }
}

template <class Rule, std::size_t... kSlot>
void sweep(const Rule& rule, const DeviceArray& parameters, const DeviceArray& gradients,
           [[maybe_unused]] std::span<const DeviceArray> state, std::index_sequence<kSlot...> /*slots*/) {
  std::array<DeviceArray, sizeof...(kSlot)> slots{state[kSlot]...};
  parameters->assign(*rule(parameters, gradients, slots));
  (state[kSlot]->assign(*slots[kSlot]), ...);
}

/// What all of PyTorch's optimizers take.
struct CommonParams {
  double lr = 1e-3;
  double weight_decay = 0;
  bool maximize = false;
  /// Whether weight decay acts on the parameters themselves, not on their gradients.
  bool decoupled_weight_decay = false;

  void declare(Schema& s) {
    s.field("lr", lr, "Learning rate.").at_least(0);
    s.field("weight_decay", weight_decay, "Strength of the pull toward zero.").at_least(0);
    s.field("maximize", maximize, "Ascend the loss.");
    s.ignored({"foreach", "fused", "capturable", "differentiable"});
  }
};

/// `Method` is an optimizer's parameters, with:
/// - `slots()`: `kSlots` of them, or one more;
/// - `rule(update)`: a function from a gradient and the slots, which it updates, to what is taken off the
///   parameter. It is called with floats and with DeviceArrays.
template <class Method>
class Fused final : public Optimizer {
 public:
  using Params = Method;

  Fused(Method method, const Context& context) : method_(std::move(method)) {
    if constexpr (requires { method_.prepare(context); }) method_.prepare(context);
  }

  [[nodiscard]] double learning_rate() const override { return method_.lr; }
  [[nodiscard]] std::vector<Slot> slots() const override { return method_.slots(); }

  void apply(const Update& update, std::span<float> parameters, std::span<const float> gradients,
             std::span<float> state) const override {
    [[maybe_unused]] const FlushSubnormals flush;
    run(update, state.size() > Method::kSlots * parameters.size(), parameters.size(), parameters.data(),
        gradients.data(), state.data());
  }

  void apply_on_device(const Update& update, const DeviceArray& parameters, const DeviceArray& gradients,
                       std::span<const DeviceArray> state) const override {
    run(update, state.size() > Method::kSlots, parameters, gradients, state);
  }

 private:
  template <class... Arrays>
  void run(const Update& update, bool extra_slot, const Arrays&... arrays) const {
    const float scale = method_.maximize ? -update.gradient_scale : update.gradient_scale;
    const float decay = method_.decoupled_weight_decay ? 0 : method_.weight_decay;
    const float shrink =
        method_.decoupled_weight_decay ? 1 - (update.learning_rate * method_.weight_decay) : 1;
    const auto rule = [=, change = method_.rule(update)](const auto& parameter, const auto& gradient,
                                                         auto& slots) {
      return (parameter * shrink) - change((gradient * scale) + (parameter * decay), slots);
    };
    if (extra_slot) {
      sweep(rule, arrays..., std::make_index_sequence<Method::kSlots + 1>());
    } else {
      sweep(rule, arrays..., std::make_index_sequence<Method::kSlots>());
    }
  }

  Method method_;
};

}  // namespace vega::optimizers
