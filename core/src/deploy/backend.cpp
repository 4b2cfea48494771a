#include "vega/backend.hpp"

#include <algorithm>
#include <chrono>

#include "graph/saved_graph.hpp"
#include "vega/importer.hpp"

namespace vega {

Importer::~Importer() = default;
Backend::~Backend() = default;
bool Backend::runs_code() const { return false; }

std::unique_ptr<Session> make_session(const Engine& engine, const Graph& graph, const Weights& weights,
                                      const SessionOptions& options) {
  return engine.load(graph, weights, {options.batch_size, options.threads, /*training=*/false});
}

std::string output_name(std::size_t position) {
  return position == 0 ? "output" : fmt::format("output_{}", position);
}

std::vector<InputSpec> input_specs(const Graph& graph) {
  std::vector<InputSpec> specs;
  for (const NodeId id : graph.inputs()) {
    const Node& node = graph.node(id);
    specs.push_back({node.name.substr(node.name.starts_with(kInputPrefix) ? kInputPrefix.size() : 0),
                     std::get<op::Input>(node.op).dtype, node.shape});
  }
  return specs;
}

Batch blank_batch(const Graph& graph, std::int64_t size) {
  Batch batch{.size = size};
  for (const InputSpec& input : input_specs(graph))
    batch.inputs.emplace_back(input.dtype, input.batch_shape(size));
  return batch;
}

Batch part_of(const Batch& batch, std::int64_t first, std::int64_t count) {
  Batch part{.size = std::min(count, batch.size - first)};
  for (const Tensor& input : batch.inputs) {
    Shape shape = input.shape;
    shape[0] = part.size;
    std::vector<std::byte>& bytes = part.inputs.emplace_back(input.dtype, shape).bytes;
    std::copy_n(input.bytes.begin() + (first * (input.bytes.size() / input.shape[0])), bytes.size(),
                bytes.begin());
  }
  return part;
}

double median_latency(Session& session, const Graph& graph, double seconds) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kFewestPasses = 5;
  constexpr std::size_t kMostPasses = 500;
  const Batch batch = blank_batch(graph, 1);
  // The first passes plan and allocate memory.
  session.infer(batch);
  session.infer(batch);
  std::vector<double> passes;
  for (double spent = 0; passes.size() < (spent < seconds ? kMostPasses : kFewestPasses);) {
    const Clock::time_point start = Clock::now();
    session.infer(batch);
    spent += passes.emplace_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::ranges::sort(passes);
  return passes[passes.size() / 2] * 1e3;
}

}  // namespace vega
