#include <algorithm>
#include <cmath>

#include "vega/class_factory.hpp"
#include "vega/engine.hpp"
#include "vega/log.hpp"

namespace {

class WatchedPlan final : public vega::Plan {
 public:
  WatchedPlan(std::unique_ptr<vega::Plan> inner, const vega::Graph& graph, double limit)
      : inner_(std::move(inner)), layout_(graph), limit_(limit) {}

  std::span<float> parameters() override { return inner_->parameters(); }
  std::span<float> gradients() override { return inner_->gradients(); }
  std::span<float> statistics() override { return inner_->statistics(); }
  vega::Device* device() override { return inner_->device(); }
  void prepare_inference() override { inner_->prepare_inference(); }
  const Outputs& infer(const vega::Batch& batch) override { return inner_->infer(batch); }
  const Outputs& forward(const vega::Batch& batch, const vega::Rng& rng) override {
    return inner_->forward(batch, rng);
  }

  void backward(const Outputs& output_gradients) override {
    inner_->backward(output_gradients);
    const auto is_tame = [&](float gradient) { return std::abs(gradient) <= limit_; };
    if (std::ranges::all_of(gradients(), is_tame)) return;
    for (const auto& [name, gradient] : layout_.unpack(gradients(), true)) {
      if (!std::ranges::all_of(gradient.as<float>(), is_tame))
        vega::log::warn_once({.key = name}, fmt::format("a gradient is NaN or larger than {}", limit_));
    }
  }

 private:
  std::unique_ptr<vega::Plan> inner_;
  vega::WeightLayout layout_;
  double limit_;
};

/// Has another engine do the work, and names the weights whose gradients explode.
class GradientWatch final : public vega::Engine {
 public:
  struct Params {
    std::string engine = "Native";
    double limit = 1000;
    void describe(vega::Schema& s) {
      s.field("engine", engine, "The engine that does the work.");
      s.field("limit", limit, "The largest gradient, summed over a batch, that gets no warning.").above(0);
    }
  };
  GradientWatch(const Params& params, const Context& context)
      : inner_(context.factory.create<vega::Engine>({params.engine, {}})), limit_(params.limit) {}

  [[nodiscard]] std::unique_ptr<vega::Plan> compile(const vega::Graph& graph,
                                                    const vega::PlanOptions& options) const override {
    return std::make_unique<WatchedPlan>(inner_->compile(graph, options), graph, limit_);
  }

 private:
  std::unique_ptr<vega::Engine> inner_;
  double limit_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Engine, GradientWatch>("MyClass", "Names the weights whose gradients explode.");
}
