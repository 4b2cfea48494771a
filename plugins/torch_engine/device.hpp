#pragma once

// Memory that may lie on a GPU.

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plugins/torch_engine/operators.hpp"
#include "vega/device.hpp"

namespace vega::torch_engine {

/// From `cpu` or `cuda:N`. A device that is not there is an InputError.
at::Device find_device(const std::string& name);

/// One of a plan's flat arrays. With `mirrored`, the host sees a copy of it, as it must on a GPU.
class FlatArray {
 public:
  FlatArray(std::size_t size, at::Device device, bool mirrored);

  std::span<float> on_host();
  DeviceArray on_device();
  /// Takes back the host's copy, if it has been handed out.
  void write_back();
  [[nodiscard]] at::Tensor view(std::size_t offset, const Shape& shape) const;

 private:
  at::Tensor values_;
  bool mirrored_;
  bool lent_ = false;
  std::vector<float> mirror_;
};

/// A batch's inputs as tensors, checked against the graph. They are not copied.
Tensors wrap_inputs(const Graph& graph, const Batch& batch);

class TensorStore final : public SampleStore {
 public:
  /// Null if the samples would take more than half of the device's free memory.
  static std::unique_ptr<TensorStore> reserve(const Graph& graph, std::int64_t count, at::Device device);
  TensorStore(const Graph& graph, std::int64_t count, at::Device device);

  void put(const Batch& batch, std::span<const std::int64_t> positions) override;
  [[nodiscard]] Tensors take(std::span<const std::int64_t> positions) const;

 private:
  [[nodiscard]] at::Tensor upload(std::span<const std::int64_t> positions) const;

  const Graph& graph_;
  /// With their dimensions in the order of memory.
  Tensors inputs_;
};

}  // namespace vega::torch_engine
