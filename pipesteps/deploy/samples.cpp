#include "pipesteps/deploy/samples.hpp"

#include <algorithm>
#include <cmath>

namespace vega::deploy {
namespace {

/// As a share of the largest output. Rounding stays far below it, and a wrong layer far above.
constexpr float kTolerance = 1e-3F;

Tensor in_pytorch_order(std::span<const float> values, std::int64_t count, Shape shape) {
  const std::int64_t channels = shape.size() == 3 ? shape[0] : 1;
  const std::int64_t pixels = element_count(shape) / channels;
  shape.insert(shape.begin(), count);
  Tensor tensor(DType::f32, shape);
  if (values.size() != tensor.as<float>().size()) throw std::runtime_error("an output has the wrong size");
  transpose_samples(values, tensor.as<float>(), pixels, channels);
  return tensor;
}

}  // namespace

Samples::Samples(const Graph& graph, const Signature& signature, Session& reference)
    : graph_(graph), batch_(blank_batch(graph, kCount)) {
  const std::vector<InputSpec> specs = input_specs(graph);
  Rng rng(0);
  for (std::size_t i = 0; i < specs.size(); ++i) {
    Tensor& input = batch_.inputs[i];
    if (input.dtype == DType::i64)
      std::ranges::generate(input.as<std::int64_t>(),
                            [&] { return rng.below(signature.inputs.at(i).codes); });
    if (input.dtype == DType::f32) std::ranges::generate(input.as<float>(), [&] { return rng.normal(); });
    tensors_[specs[i].name] =
        input.dtype == DType::f32 ? in_pytorch_order(input.as<float>(), kCount, specs[i].shape) : input;
  }
  record(reference, "");
}

std::vector<Tensor> Samples::outputs_of(Session& session, const Batch& batch) const {
  const Plan::Outputs& outputs = session.infer(batch);
  std::vector<Tensor> tensors;
  for (const NodeId id : graph_.outputs()) {
    const std::span<const float> values = outputs.at(tensors.size());
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      throw std::runtime_error("the model's outputs for the bundle's samples are not finite");
    tensors.push_back(in_pytorch_order(values, batch.size, graph_.node(id).shape));
  }
  return tensors;
}

void Samples::record(Session& session, const std::string& prefix) {
  const std::vector<Tensor> outputs = outputs_of(session, batch_);
  for (std::size_t i = 0; i < outputs.size(); ++i) tensors_[prefix + output_name(i)] = outputs[i];
}

void Samples::check(Session& session, const std::string& file) const {
  for (const std::int64_t count : {kCount, std::int64_t{1}}) {
    const std::vector<Tensor> outputs = outputs_of(session, part_of(batch_, 0, count));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::span<const float> expected = tensors_.at(output_name(i)).as<float>();
      const std::span<const float> actual = outputs[i].as<float>();
      float scale = 1;
      for (const float value : expected) scale = std::max(scale, std::abs(value));
      for (std::size_t at = 0; at < actual.size(); ++at) {
        if (std::abs(actual[at] - expected[at]) <= kTolerance * scale) continue;
        throw std::runtime_error(
            fmt::format("{} gives {} where the trained model gives {}", file, actual[at], expected[at]));
      }
    }
  }
}

}  // namespace vega::deploy
