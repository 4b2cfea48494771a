#include "vega/class_factory.hpp"
#include "vega/engine.hpp"
#include "vega/log.hpp"
#include "vega/refitter.hpp"

namespace {

/// Cuts the channels, then estimates the statistics of batch norm anew. No weight is trained.
class Recalibrate final : public vega::Refitter {
 public:
  struct Params {
    int batches = 50;
    void describe(vega::Schema& s) { s.field("batches", batches, "Training batches to run.").at_least(1); }
  };
  Recalibrate(Params params, const Context& context) : batches_(params.batches), factory_(context.factory) {}

  [[nodiscard]] vega::Weights cut(const vega::Model& model, const vega::Value& arch_params,
                                  const vega::DataSource& data, std::int64_t seed) const override {
    const vega::Model small = vega::apply_arch_params(model, arch_params);
    const auto plan = factory_.create<vega::Engine>({"Native", {}})
                          ->load(small.graph, small.weights, {data.batch_size(vega::Split::train)});
    const vega::Rng rng(seed);
    for (int done = 0; done < batches_;) {
      const auto stream = data.stream(vega::Split::train, {.rng = rng.derive(done), .keep_last = true});
      for (const vega::Batch* batch = stream->next(); batch != nullptr && done < batches_;
           batch = stream->next())
        plan->forward(*batch, rng.derive(++done));
    }
    vega::log::info("MyClass: recalibrated on {} batches", batches_);
    return vega::WeightLayout(small.graph).unpack(*plan);
  }

 private:
  int batches_;
  const vega::ClassFactory& factory_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Refitter, Recalibrate>("MyClass", "Estimates batch norm's statistics anew after a cut.");
}
