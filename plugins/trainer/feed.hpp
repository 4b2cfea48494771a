#pragma once

#include <memory>

#include "vega/data_source.hpp"
#include "vega/engine.hpp"

namespace vega::training {

/// Brings one split's batches to one plan. Samples that look the same in every pass stay on the plan's
/// device, if it has one and they fit, so that only their positions and targets travel.
class Feed {
 public:
  /// With `inputs_needed`, the caller looks at the inputs itself, so they always come through the host.
  Feed(const DataSource& data, Split split, Plan& plan, bool inputs_needed);

  [[nodiscard]] bool keeps_samples() const { return store_ != nullptr; }
  /// Each batch that is not empty must go to the plan before the next is asked for.
  [[nodiscard]] std::unique_ptr<BatchStream> pass(StreamOptions options);

 private:
  const DataSource& data_;
  Split split_;
  Device* device_;
  std::unique_ptr<SampleStore> store_;
  bool filled_ = false;
};

}  // namespace vega::training
