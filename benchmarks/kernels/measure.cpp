#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "plugins/native_engine/arena.hpp"
#include "plugins/native_engine/native_plan.hpp"
#include "vega/class_factory.hpp"
#include "vega/kernels/gemm.hpp"

namespace vega::benchmark {
namespace {

// The first quartile, after one call to warm up: a busy machine only ever adds time.
double milliseconds(double seconds, const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  work();
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  while (Clock::now() < end || times.size() < 2) {
    const auto start = Clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 4];
}

// Multiply-accumulates per millisecond of one core, on a product that stays in the first-level cache.
double peak_rate() {
  const kernels::Index columns = kernels::max_panel_width();
  const native::Arena memory(3 * 8192);
  const kernels::Product product{.rows = 12,
                                 .columns = columns,
                                 .depth = 96,
                                 .a = {memory.data(), 96},
                                 .b = {memory.data() + 8192, columns},
                                 .c = {memory.data() + 2 * 8192, columns},
                                 .count = 1000};
  return static_cast<double>(product.rows * columns * product.depth * product.count) /
         milliseconds(0.05, [&] { kernels::multiply(product); });
}

void randomize(const Graph& graph, Plan& plan, Rng& rng) {
  const WeightLayout layout(graph);
  std::ranges::fill(plan.statistics(), 1.0F);
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    if (graph.node(id).weights.empty()) continue;
    const Shape& shape = graph.node(id).weights[0].shape;
    const double bound = std::sqrt(static_cast<double>(shape[0]) / static_cast<double>(element_count(shape)));
    for (float& value : plan.parameters().subspan(layout.offset(id, 0), element_count(shape))) {
      value = static_cast<float>(rng.uniform(-bound, bound));
    }
  }
}

}  // namespace

void report(const std::vector<std::string>& names, const Settings& settings) {
  const ClassFactory factory;
  const double peak = peak_rate() * settings.threads;
  fmt::print("| Network | Batch | Forward and backward | Inference |\n|---|---|---|---|\n");
  for (const std::string& name : names) {
    const auto [graph, batch_size] = make_workload(name);
    const auto plan =
        native::compile(graph, {.batch_size = batch_size, .threads = settings.threads}, factory);
    Rng rng(1);
    randomize(graph, *plan, rng);
    Batch batch{.size = batch_size,
                .inputs = {Tensor(DType::f32, {batch_size, element_count(graph.node(0).shape)})}};
    for (float& value : batch.inputs[0].as<float>()) value = static_cast<float>(rng.normal());

    const double training =
        milliseconds(settings.seconds, [&] { plan->backward(plan->forward(batch, rng)); });
    plan->prepare_inference();
    const double inference = milliseconds(settings.seconds / 2, [&] { plan->infer(batch); });
    const double ideal = static_cast<double>(graph.multiply_accumulates() * batch_size) / peak;
    fmt::print("| {} | {} | {:.4g} ms, {:.0f}% | {:.4g} ms, {:.0f}% |\n", name, batch_size, training,
               300 * ideal / training, inference, 100 * ideal / inference);
  }
  fmt::print("\nThe peak is {:.0f} GFLOP/s, with {}.\n", peak * 2e-6, kernels::target_name());
}

}  // namespace vega::benchmark
