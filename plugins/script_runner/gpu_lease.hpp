#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "vega/descriptor.hpp"

namespace vega::script {

/// Spreads the running scripts of a step evenly over the GPUs. A script brings its own libraries, so it may
/// use GPUs that vega's own build cannot.
class GpuLease {
 public:
  explicit GpuLease(const std::filesystem::path& step_folder);

  /// For CUDA_VISIBLE_DEVICES. Nothing if there is no GPU.
  [[nodiscard]] const std::optional<std::string>& device() const { return device_; }

 private:
  Descriptor lock_;
  std::optional<std::string> device_;
};

}  // namespace vega::script
