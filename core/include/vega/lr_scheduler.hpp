#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "vega/component.hpp"
#include "vega/value.hpp"

namespace vega {

/// Where a training stands, before a step. Epoch and batch count from 0.
struct Progress {
  std::int64_t epoch = 0;
  std::int64_t batch = 0;
  std::int64_t batches_per_epoch = 1;
  /// The epochs that the trial will have if nothing stops it.
  std::int64_t horizon = 1;

  [[nodiscard]] std::int64_t position(bool by_epoch) const {
    return by_epoch ? epoch : (epoch * batches_per_epoch) + batch;
  }
  [[nodiscard]] std::int64_t length(bool by_epoch) const {
    return by_epoch ? horizon : horizon * batches_per_epoch;
  }
};

struct Rates {
  double learning_rate = 0;
  std::optional<double> momentum;
};

/// A pure function of progress, so that a pause changes nothing.
class LrScheduler : public Component {
 public:
  static constexpr std::string_view kKind = "lr_scheduler";
  struct Context {
    const ClassFactory& factory;
    /// Whether its lengths count epochs or batches, if the config says.
    std::optional<bool> by_epoch;
  };
  ~LrScheduler() override;

  /// `base` is the optimizer's learning rate.
  [[nodiscard]] virtual Rates rates(double base, const Progress& progress) const = 0;
  [[nodiscard]] virtual bool sets_momentum() const;
};

/// From `{type, params, by_epoch}` or a bare name.
std::unique_ptr<LrScheduler> make_lr_scheduler(const ClassFactory& factory, const Value& section,
                                               std::string_view default_type = {});

}  // namespace vega
