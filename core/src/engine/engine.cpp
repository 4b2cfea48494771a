#include "vega/engine.hpp"

#include <algorithm>

namespace vega {
namespace {

constexpr std::size_t kAlignment = 16;

/// Copies `count` matrices of `rows` by `columns`, transposing each.
void transpose(const float* from, float* to, std::int64_t count, std::int64_t rows, std::int64_t columns) {
  if (rows == 1 || columns == 1) {
    std::copy_n(from, count * rows * columns, to);
    return;
  }
  for (std::int64_t matrix = 0; matrix < count; ++matrix, from += rows * columns, to += rows * columns) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) {
        to[(column * rows) + row] = from[(row * columns) + column];
      }
    }
  }
}

void convert(const float* from, float* to, const Shape& shape, bool to_channels_last) {
  if (shape.size() != 4) {
    std::copy_n(from, element_count(shape), to);
  } else if (to_channels_last) {
    transpose(from, to, shape[0], shape[1], shape[2] * shape[3]);
  } else {
    transpose(from, to, shape[0], shape[2] * shape[3], shape[1]);
  }
}

}  // namespace

Plan::~Plan() = default;
NodeKernel::~NodeKernel() = default;
Engine::~Engine() = default;
DeviceArray::Storage::~Storage() = default;
SampleStore::~SampleStore() = default;
Device::~Device() = default;

Device* Plan::device() { return nullptr; }
int Engine::gpu_count() const { return 0; }
bool Engine::has_mixed_precision() const { return false; }

std::unique_ptr<NodeKernel> Engine::compile_node(const Graph& /*graph*/, NodeId /*node*/,
                                                 const PlanOptions& /*options*/) const {
  return nullptr;
}

WeightLayout::WeightLayout(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    std::vector<Entry>& entries = nodes_.emplace_back();
    for (const WeightSpec& spec : node.weights) {
      std::size_t& size = spec.trainable ? parameter_size_ : statistic_size_;
      entries.push_back({spec, size});
      size += (element_count(spec.shape) + kAlignment - 1) / kAlignment * kAlignment;
    }
  }
}

std::size_t WeightLayout::offset(NodeId node, std::size_t index) const {
  return nodes_.at(node).at(index).offset;
}

void WeightLayout::pack(const Weights& weights, bool trainable, std::span<float> flat) const {
  for (const std::vector<Entry>& entries : nodes_) {
    for (const auto& [spec, offset] : entries) {
      if (spec.trainable != trainable) continue;
      const auto found = weights.find(spec.name);
      if (found == weights.end() || found->second.shape != spec.shape || found->second.dtype != DType::f32) {
        throw InputError(fmt::format("the weights lack {} as {} floats", spec.name, to_string(spec.shape)));
      }
      convert(found->second.as<float>().data(), flat.data() + offset, spec.shape, true);
    }
  }
}

Weights WeightLayout::unpack(std::span<const float> flat, bool trainable) const {
  Weights weights;
  for (const std::vector<Entry>& entries : nodes_) {
    for (const auto& [spec, offset] : entries) {
      if (spec.trainable != trainable) continue;
      Tensor& tensor = weights[spec.name] = Tensor(DType::f32, spec.shape);
      convert(flat.data() + offset, tensor.as<float>().data(), spec.shape, false);
    }
  }
  return weights;
}

}  // namespace vega
