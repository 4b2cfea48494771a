// Drawing fresh weights, and matching loaded ones with a graph.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "graph/overloaded.hpp"
#include "vega/model.hpp"
#include "vega/operation.hpp"

namespace vega {
namespace {

constexpr double kSmallDeviation = 0.01;

/// The weight (`index` 0) or the bias of a convolution or a linear layer.
void draw(const Node& node, op::Init init, std::size_t index, std::span<float> values, Rng& rng) {
  const Shape& shape = node.weights.front().shape;
  const auto count = static_cast<double>(element_count(shape));
  if (init == op::Init::standard) {
    const double bound = 1 / std::sqrt(count / static_cast<double>(shape[0]));
    for (float& value : values) value = static_cast<float>(rng.uniform(-bound, bound));
  } else if (index == 0) {
    const double fan_out = count / static_cast<double>(shape[1]);
    const double deviation = init == op::Init::small_normal ? kSmallDeviation : std::sqrt(2 / fan_out);
    for (float& value : values) value = static_cast<float>(deviation * rng.normal());
  }
}

/// The weight (`index` 0) or the bias.
void draw(const op::Affine& affine, std::size_t index, std::span<float> values, Rng& rng) {
  // A hard sigmoid rises over 6 units.
  constexpr double kRise = 6;
  constexpr double kRange = 5;
  const auto rows = static_cast<double>(affine.rows);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (affine.start == op::Affine::Start::ramps) {
      const double steps_from_middle = static_cast<double>(i % affine.rows) - ((rows - 1) / 2);
      values[i] = static_cast<float>(index == 0 ? kRise * rows / kRange : -kRise * steps_from_middle);
    } else if (index == 0) {
      values[i] = affine.start == op::Affine::Start::signs && rng.chance(0.5) ? -1 : 1;
    }
  }
}

/// Short vectors, so that a rare category says little until it has been learnt.
void draw_embedding(std::span<float> values, Rng& rng) {
  constexpr double kDeviation = 0.1;
  for (float& value : values) value = static_cast<float>(kDeviation * rng.normal());
}

Tensor initial_weight(const Node& node, std::size_t index, Rng rng) {
  const WeightSpec& spec = node.weights[index];
  Tensor tensor(DType::f32, spec.shape);
  const std::span<float> values = tensor.as<float>();
  std::visit(Overloaded{
                 [&](const op::Conv& conv) { draw(node, conv.init, index, values, rng); },
                 [&](const op::Linear& linear) { draw(node, linear.init, index, values, rng); },
                 [&](const op::Embedding& /*embedding*/) { draw_embedding(values, rng); },
                 [&](const op::Affine& affine) { draw(affine, index, values, rng); },
                 [&](const op::Custom& custom) { custom.operation->initialize(index, tensor, rng); },
                 [&](const auto& /*normalization*/) {
                   const bool scales = spec.name.ends_with("weight") || spec.name.ends_with("running_var");
                   std::ranges::fill(values, scales ? 1.0F : 0.0F);
                 },
             },
             node.op);
  return tensor;
}

}  // namespace

const Tensor& Model::weight(NodeId node, std::size_t index) const {
  const WeightSpec& spec = graph.node(node).weights.at(index);
  const auto found = weights.find(spec.name);
  if (found == weights.end() || found->second.shape != spec.shape || found->second.dtype != DType::f32) {
    throw InputError(
        fmt::format("the model's weights have no {} of {} floats", spec.name, to_string(spec.shape)));
  }
  return found->second;
}

Weights initial_weights(const Graph& graph, const Rng& rng) {
  Weights weights;
  for (const Node& node : graph.nodes()) {
    for (std::size_t index = 0; index < node.weights.size(); ++index) {
      const std::string& name = node.weights[index].name;
      weights.emplace(name, initial_weight(node, index, rng.derive(name)));
    }
  }
  return weights;
}

Weights select_weights(const Graph& graph, Weights available, const std::string& source,
                       const std::vector<std::string>& fresh_prefixes) {
  Weights selected;
  std::vector<std::string> faults;
  for (const Node& node : graph.nodes()) {
    for (const WeightSpec& spec : node.weights) {
      const auto starts_name = [&](const std::string& prefix) { return spec.name.starts_with(prefix); };
      if (std::ranges::any_of(fresh_prefixes, starts_name)) continue;
      auto entry = available.extract(spec.name);
      if (entry.empty()) {
        faults.push_back(fmt::format("{} is missing", spec.name));
      } else if (entry.mapped().shape != spec.shape) {
        faults.push_back(fmt::format("{} is {}, but the model needs {}", spec.name,
                                     to_string(entry.mapped().shape), to_string(spec.shape)));
      } else if (entry.mapped().dtype != DType::f32) {
        faults.push_back(fmt::format("{} does not hold 32-bit floats", spec.name));
      } else {
        selected.insert(std::move(entry));
      }
    }
  }
  if (faults.empty()) return selected;
  throw InputError(
      fmt::format("the weights in {} do not fit the model:\n  {}", source, fmt::join(faults, "\n  ")));
}

}  // namespace vega
