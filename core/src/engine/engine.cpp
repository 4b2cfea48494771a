#include "vega/engine.hpp"

#include <algorithm>

namespace vega {
namespace {

constexpr std::size_t kAlignment = 16;

/// The channels and the pixels of each of a weight's filters. Any other weight lies alike in both layouts.
std::pair<std::int64_t, std::int64_t> filter_of(const Shape& shape) {
  if (shape.size() != 4) return {1, 1};
  return {shape[1], shape[2] * shape[3]};
}

}  // namespace

Session::~Session() = default;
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

std::unique_ptr<Plan> Engine::load(const Graph& graph, const Weights& weights,
                                   const PlanOptions& options) const {
  std::unique_ptr<Plan> plan = compile(graph, options);
  WeightLayout(graph).pack(weights, *plan);
  plan->prepare_inference();
  return plan;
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

void WeightLayout::pack(const Weights& weights, Plan& plan) const {
  pack(weights, true, plan.parameters());
  pack(weights, false, plan.statistics());
}

Weights WeightLayout::unpack(Plan& plan) const {
  Weights weights = unpack(plan.parameters(), true);
  weights.merge(unpack(plan.statistics(), false));
  return weights;
}

void WeightLayout::pack(const Weights& weights, bool trainable, std::span<float> flat) const {
  for (const std::vector<Entry>& entries : nodes_) {
    for (const auto& [spec, offset] : entries) {
      if (spec.trainable != trainable) continue;
      const auto found = weights.find(spec.name);
      if (found == weights.end() || found->second.shape != spec.shape || found->second.dtype != DType::f32) {
        throw InputError(fmt::format("the weights lack {} as {} floats", spec.name, to_string(spec.shape)));
      }
      const auto [channels, pixels] = filter_of(spec.shape);
      transpose_samples(found->second.as<float>(), flat.subspan(offset), channels, pixels);
    }
  }
}

Weights WeightLayout::unpack(std::span<const float> flat, bool trainable) const {
  Weights weights;
  for (const std::vector<Entry>& entries : nodes_) {
    for (const auto& [spec, offset] : entries) {
      if (spec.trainable != trainable) continue;
      Tensor& tensor = weights[spec.name] = Tensor(DType::f32, spec.shape);
      const auto [channels, pixels] = filter_of(spec.shape);
      transpose_samples(flat.subspan(offset, element_count(spec.shape)), tensor.as<float>(), pixels,
                        channels);
    }
  }
  return weights;
}

}  // namespace vega
