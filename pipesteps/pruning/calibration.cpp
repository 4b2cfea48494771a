#include "pipesteps/pruning/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "vega/class_factory.hpp"
#include "vega/pruning.hpp"

namespace vega::pruning {
namespace {

constexpr std::int64_t kLeastSamples = 64;
constexpr std::int64_t kMostSamples = 8192;
/// For all samples together: the multiply-accumulates, and the values in the largest layer's output.
constexpr std::int64_t kMostWork = 100'000'000'000;
constexpr std::int64_t kMostValues = 1 << 26;
/// The same for one batch, and the bounds of its size.
constexpr std::int64_t kMostValuesInBatch = 1 << 22;
constexpr std::int64_t kLeastBatch = 8;
constexpr std::int64_t kMostBatch = 32;

void append_sample(Batch& to, const Batch& from, std::int64_t sample) {
  to.inputs.resize(from.inputs.size());
  ++to.size;
  for (std::size_t i = 0; i < from.inputs.size(); ++i) {
    const Tensor& source = from.inputs[i];
    Tensor& target = to.inputs[i];
    const std::span bytes = source.row(sample);
    target.bytes.insert(target.bytes.end(), bytes.begin(), bytes.end());
    target.dtype = source.dtype;
    target.shape = source.shape;
    target.shape[0] = to.size;
  }
}

std::int64_t batches_for(const std::vector<Batch>& batches, std::int64_t samples) {
  return std::min(std::ssize(batches), (samples + batches.front().size - 1) / batches.front().size);
}

}  // namespace

Calibration Calibration::draw(const ClassFactory& factory, const DataSource& data, const Graph& graph,
                              std::optional<std::int64_t> count, const Rng& rng, int threads) {
  std::int64_t largest = 1;
  for (const Node& node : graph.nodes()) largest = std::max(largest, element_count(node.shape));
  const std::int64_t affordable =
      std::min(kMostWork / (graph.multiply_accumulates() + 1), kMostValues / largest);
  const std::int64_t available = data.size(Split::train);
  const std::int64_t wanted =
      std::min(available, count.value_or(std::clamp(affordable, kLeastSamples, kMostSamples)));
  const std::int64_t batch_size = std::clamp(kMostValuesInBatch / largest, kLeastBatch, kMostBatch);

  // The data may be sorted and left unshuffled, so the samples are drawn here.
  std::vector<std::int64_t> order(available);
  std::iota(order.begin(), order.end(), 0);
  rng.derive("samples").shuffle(order);
  std::map<std::int64_t, Batch> drawn;
  for (const std::int64_t sample : std::span(order).first(wanted)) drawn[sample];
  const auto stream = data.stream(Split::train, {.rng = rng, .threads = threads, .keep_last = true});
  std::vector<Batch> singles;
  const Batch* batch = stream->next();
  const bool shuffled =
      batch->size >= kLeastBatch && !std::ranges::is_sorted(std::span(batch->samples).first(batch->size));
  for (; batch != nullptr && std::ssize(singles) < wanted; batch = stream->next()) {
    for (std::int64_t i = 0; i < batch->size && std::ssize(singles) < wanted; ++i) {
      if (shuffled || drawn.contains(batch->samples[i])) append_sample(singles.emplace_back(), *batch, i);
    }
  }
  rng.derive("order").shuffle(singles);

  Calibration result{.engine = factory.create<Engine>({"Native", {}}), .rng = rng, .threads = threads};
  for (const Batch& single : singles) {
    if (result.batches.empty() || result.batches.back().size == batch_size) result.batches.emplace_back();
    append_sample(result.batches.back(), single, 0);
  }
  return result;
}

std::int64_t Calibration::samples() const {
  return (batches.front().size * (std::ssize(batches) - 1)) + batches.back().size;
}

Calibration Calibration::first(std::int64_t count) const {
  return {engine, {batches.begin(), batches.begin() + batches_for(batches, count)}, rng, threads};
}

Calibration Calibration::last(std::int64_t count) const {
  const std::int64_t missing = batches.front().size - batches.back().size;
  return {engine, {batches.end() - batches_for(batches, count + missing), batches.end()}, rng, threads};
}

std::unique_ptr<Plan> Calibration::compile(const Graph& graph, const Weights& weights, bool training) const {
  return engine->load(graph, weights,
                      {.batch_size = batches.front().size, .threads = threads, .training = training});
}

std::vector<Site> draw_sites(const Calibration& calibration, const Shape& shape, Index count, Rng rng) {
  std::vector<Index> pixels(element_count(shape) / shape[0]);
  std::iota(pixels.begin(), pixels.end(), 0);
  const Index each =
      std::min(std::ssize(pixels), (count + calibration.samples() - 1) / calibration.samples());
  std::vector<Site> sites;
  for (int batch = 0; batch < std::ssize(calibration.batches); ++batch) {
    for (int sample = 0; sample < calibration.batches[batch].size; ++sample) {
      for (Index i = 0; i < each; ++i) {
        std::swap(pixels[i], pixels[rng.between(i, std::ssize(pixels) - 1)]);
        sites.push_back({batch, sample, pixels[i]});
      }
    }
  }
  return sites;
}

Matrix gather(const Output& output, const Shape& shape, std::span<const Site> sites,
              std::span<const Index> channels) {
  Matrix rows(std::ssize(sites), std::ssize(channels));
  const Index size = element_count(shape);
  for (Index row = 0; row < rows.rows(); ++row) {
    const Site& site = sites[row];
    const auto pixel = output[site.batch].as<float>().subspan((site.sample * size) + (site.pixel * shape[0]));
    std::ranges::transform(channels, rows[row].begin(), [&](Index channel) { return pixel[channel]; });
    if (!std::ranges::all_of(rows[row], [](float value) { return std::isfinite(value); }))
      throw std::runtime_error("the model computes values that are not finite, so it cannot be pruned");
  }
  return rows;
}

Activations::Activations(const Model& model, const Calibration& calibration)
    : model_(model),
      calibration_(calibration),
      readers_(readers_of(model.graph)),
      done_(readers_.size()),
      reserved_(readers_.size()) {
  const std::vector<NodeId> inputs = model.graph.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (const Batch& batch : calibration.batches) outputs_[inputs[i]].push_back(batch.inputs[i]);
    done_[inputs[i]] = true;
  }
}

const Output& Activations::of(NodeId node) {
  std::erase_if(outputs_, [&](const auto& entry) { return !is_needed(entry.first); });
  std::set<NodeId> missing;
  for (std::vector<NodeId> open{node}; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    const std::vector<NodeId>& inputs = model_.graph.node(id).inputs;
    if (!done_[id] && missing.insert(id).second) open.insert(open.end(), inputs.begin(), inputs.end());
  }
  if (!missing.empty()) run({missing.begin(), missing.end()});
  reserved_[node] = std::max(0, reserved_[node] - 1);
  return outputs_.at(node);
}

bool Activations::is_needed(NodeId node) const {
  return reserved_[node] > 0 ||
         std::ranges::any_of(readers_[node], [&](NodeId next) { return next != kCaller && !done_[next]; });
}

void Activations::run(const std::vector<NodeId>& nodes) {
  Graph piece;
  std::map<NodeId, NodeId> places;
  std::vector<NodeId> sources;
  for (const NodeId id : nodes) {
    const Node& node = model_.graph.node(id);
    std::vector<NodeId> inputs;
    for (const NodeId input : node.inputs) {
      if (!places.contains(input)) {
        const Node& source = model_.graph.node(input);
        places[input] = piece.add(source.name, op::Input{outputs_.at(input).front().dtype, source.shape});
        sources.push_back(input);
      }
      inputs.push_back(places[input]);
    }
    places[id] = piece.add(node.name, node.op, inputs);
    done_[id] = true;
  }
  std::vector<NodeId> results;
  std::ranges::copy_if(nodes, std::back_inserter(results), [&](NodeId id) { return is_needed(id); });
  std::vector<NodeId> ends(results.size());
  std::ranges::transform(results, ends.begin(), [&](NodeId id) { return places[id]; });
  piece.set_outputs(ends);

  const auto plan = calibration_.compile(piece, model_.weights);
  for (std::size_t index = 0; index < calibration_.batches.size(); ++index) {
    Batch batch{.size = calibration_.batches[index].size};
    for (const NodeId id : sources) batch.inputs.push_back(std::move(outputs_[id][index]));
    const Plan::Outputs& computed = plan->infer(batch);
    for (std::size_t i = 0; i < results.size(); ++i) {
      Tensor& output = outputs_[results[i]].emplace_back();
      const std::span bytes = std::as_bytes(computed[i]);
      output.shape = {std::ssize(computed[i])};
      output.bytes.assign(bytes.begin(), bytes.end());
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (is_needed(sources[i])) outputs_[sources[i]][index] = std::move(batch.inputs[i]);
    }
  }
}

}  // namespace vega::pruning
