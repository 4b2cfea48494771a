#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vega/component.hpp"
#include "vega/device.hpp"

namespace vega {

/// What changes from one optimizer step to the next.
struct Update {
  double learning_rate = 0;
  /// From the schedule, in place of the optimizer's own momentum or first beta.
  std::optional<double> momentum;
  /// Counts from 1.
  std::int64_t step = 1;
  /// Gradients are first multiplied by this, which is how they are averaged and clipped.
  double gradient_scale = 1;
};

/// A rule that moves a flat array of parameters. The trainer keeps and saves its state.
class Optimizer : public Component {
 public:
  static constexpr std::string_view kKind = "optimizer";
  struct Context {
    const ClassFactory& factory;
    /// Whether momentum may come later, so that its state is needed even if it starts at 0.
    bool momentum_is_scheduled = false;
  };
  /// One number of state for each parameter.
  struct Slot {
    std::string name;
    float initial = 0;
  };
  ~Optimizer() override;

  /// What the schedule starts from.
  [[nodiscard]] virtual double learning_rate() const = 0;
  [[nodiscard]] virtual std::vector<Slot> slots() const = 0;

  /// `state` holds the slots one after another, each as long as `parameters`.
  virtual void apply(const Update& update, std::span<float> parameters, std::span<const float> gradients,
                     std::span<float> state) const = 0;
  /// The same on a GPU. By default, `apply` on copies in host memory.
  virtual void apply_on_device(const Update& update, const DeviceArray& parameters,
                               const DeviceArray& gradients, std::span<const DeviceArray> state) const;
};

}  // namespace vega
