#include "pipesteps/pruning/redundancy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "pipesteps/pruning/layer.hpp"
#include "pipesteps/pruning/solvers.hpp"

namespace vega::pruning {
namespace {

constexpr Index kRows = 16384;
constexpr std::int64_t kGradientSamples = 256;
constexpr std::int64_t kGradientBatches = 8;

/// What a layer reads. A linear layer on a flattened image reads that image, as a convolution would.
NodeId source_of(const Graph& graph, const ChannelMap& map, NodeId layer) {
  const NodeId input = graph.node(layer).inputs[0];
  NodeId id = input;
  while (std::holds_alternative<op::Dropout>(graph.node(id).op)) id = graph.node(id).inputs[0];
  const bool flattens = std::holds_alternative<op::Reshape>(graph.node(id).op) &&
                        graph.node(id).shape.size() == 1 && !std::ranges::binary_search(map.obstacles, id);
  return flattens ? graph.node(id).inputs[0] : input;
}

/// For each output of each layer, the squared gradient of its weights when the model's outputs get random
/// ones.
std::map<NodeId, std::vector<double>> gradient_squares(const Model& model, const std::vector<Layer>& layers,
                                                       const Calibration& all) {
  const Calibration calibration =
      all.first(std::min(kGradientSamples, kGradientBatches * all.batches.front().size));
  const auto plan = calibration.compile(model.graph, model.weights, true);
  const WeightLayout layout(model.graph);
  const auto samples = static_cast<double>(calibration.samples());
  Rng rng = calibration.rng.derive("gradients");
  std::map<NodeId, std::vector<double>> squares;
  for (const Batch& batch : calibration.batches) {
    std::vector<std::vector<float>> signs;
    for (const std::span<const float> output : plan->forward(batch, Rng(rng.next()))) {
      std::ranges::generate(signs.emplace_back(output.size()),
                            [&] { return rng.chance(0.5) ? 1.0F : -1.0F; });
    }
    plan->backward({signs.begin(), signs.end()});
    for (const Layer& layer : layers) {
      std::vector<double>& sums = squares[layer.node()];
      sums.resize(model.graph.node(layer.node()).shape[0]);
      const float* row = &plan->gradients()[layout.offset(layer.node(), 0)];
      for (double& sum : sums) {
        sum += std::inner_product(row, row + layer.patch_size(), row, 0.0) / samples;
        row += layer.patch_size();
      }
    }
  }
  return squares;
}

}  // namespace

Redundancy::Redundancy(const Model& model, const ChannelMap& map, const Calibration& calibration)
    : model_(model) {
  std::vector<Layer> layers = Layer::all_of(model.graph);
  std::erase_if(layers, [&](const Layer& layer) {
    const std::vector<int>& units = map.units[model.graph.node(layer.node()).inputs[0]];
    return std::ranges::max(units) == ChannelMap::kFixed;
  });
  const auto squares = gradient_squares(model, layers, calibration);
  Activations activations(model, calibration);
  for (const Layer& layer : layers) activations.reserve(source_of(model.graph, map, layer.node()));

  for (const Layer& layer : layers) {
    const NodeId source = source_of(model.graph, map, layer.node());
    const Node& node = model.graph.node(source);
    const std::vector<Site> sites =
        draw_sites(calibration, node.shape, kRows, calibration.rng.derive(node.name));
    const Output& values = activations.of(source);
    const Index width = node.shape[0] / layer.groups();
    for (Index group = 0; group < layer.groups(); ++group) {
      const std::vector<Index> outputs = layer.outputs_of(group);
      const Matrix rows = gather(values, node.shape, sites, run_of(group * width, width));
      const std::span units = std::span(map.units[source]).subspan(group * width, width);
      Reader reader{.node = layer.node(),
                    .offset = outputs.front() * layer.patch_size(),
                    .taps = layer.patch_size() / width,
                    .units = {units.begin(), units.end()},
                    .moments = inner_products(rows)};
      // A gradient grows with the layer's input, less the mean that a batch norm takes out in training.
      const std::vector<double> means = rows.column_means();
      double energy = 0;
      for (Index channel = 0; channel < width; ++channel) {
        for (float& moment : reader.moments[channel]) moment /= static_cast<float>(rows.rows());
        energy += reader.moments[channel][channel];
        if (layer.end() != layer.node()) energy -= means[channel] * means[channel];
      }
      regularize(reader.moments, rows.rows());
      for (const Index output : outputs) {
        const double gain = squares.at(layer.node())[output] / (energy * static_cast<double>(reader.taps));
        reader.gains.push_back(std::isfinite(gain) && gain > 0 ? gain : 0);
      }
      readers_.push_back(std::move(reader));
    }
  }
}

Matrix Redundancy::weight_products(const Reader& reader) const {
  const Index width = std::ssize(reader.units);
  Matrix weights(std::ssize(reader.gains) * reader.taps, width);
  const float* value = &model_.weight(reader.node, 0).as<float>()[reader.offset];
  for (Index output = 0; output < std::ssize(reader.gains); ++output) {
    const auto scale = static_cast<float>(std::sqrt(reader.gains[output]));
    for (Index channel = 0; channel < width; ++channel) {
      for (Index tap = 0; tap < reader.taps; ++tap)
        weights[(output * reader.taps) + tap][channel] = scale * *value++;
    }
  }
  return inner_products(weights);
}

Redundancy::Ranking Redundancy::rank(const ChannelGroup& group) const {
  struct Use {
    std::size_t elimination;
    Index candidate;
  };
  std::map<int, std::vector<Use>> uses;
  for (const int unit : group.units) uses[unit];
  std::vector<Elimination> eliminations;
  for (const Reader& reader : readers_) {
    std::vector<Index> candidates;
    for (Index channel = 0; channel < std::ssize(reader.units); ++channel) {
      const auto entry = uses.find(reader.units[channel]);
      if (entry == uses.end()) continue;
      entry->second.push_back({eliminations.size(), std::ssize(candidates)});
      candidates.push_back(channel);
    }
    if (!candidates.empty()) eliminations.emplace_back(reader.moments, weight_products(reader), candidates);
  }

  const auto cost = [&](const auto& entry) {
    double sum = 0;
    for (const Use& use : entry.second) sum += eliminations[use.elimination].cost(use.candidate);
    return sum;
  };
  Ranking ranking{.errors = {0}};
  while (!uses.empty()) {
    const auto cheapest = uses.extract(std::ranges::min_element(uses, {}, cost));
    double error = ranking.errors.back();
    for (const Use& use : cheapest.mapped()) {
      error += eliminations[use.elimination].cost(use.candidate);
      eliminations[use.elimination].remove(use.candidate);
    }
    ranking.units.push_back(cheapest.key());
    ranking.errors.push_back(error);
  }
  return ranking;
}

Model Redundancy::without(const UnitCounts& counts) const {
  Model model = model_;
  for (const Reader& reader : readers_) {
    const Index width = std::ssize(reader.units);
    std::vector<Index> staying;
    std::vector<Index> going;
    for (Index channel = 0; channel < width; ++channel)
      (counts[reader.units[channel]] > 0 ? staying : going).push_back(channel);
    if (going.empty() || staying.empty()) continue;

    const std::span<float> weights = weight_of(model, reader.node, 0).subspan(reader.offset);
    const Index rows = std::ssize(reader.gains) * reader.taps;
    const auto weight = [&](Index channel, Index row) -> float& {
      return weights[((((row / reader.taps) * width) + channel) * reader.taps) + (row % reader.taps)];
    };
    Matrix freed(std::ssize(going), rows);
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < freed.rows(); ++i) freed[i][row] = std::exchange(weight(going[i], row), 0.0F);
    }
    const Matrix shares =
        Solver(reader.moments.part(staying, staying)).solve(reader.moments.part(staying, going));
    const Matrix taken = product(shares, freed);
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < taken.rows(); ++i) weight(staying[i], row) += taken[i][row];
    }
  }
  return model;
}

}  // namespace vega::pruning
