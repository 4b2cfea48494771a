#include <algorithm>

#include "vega/metric.hpp"
#include "vega/plugin.hpp"

namespace {

/// Cohen's kappa: how much of the way from chance to perfect agreement the predictions go.
class Kappa final : public vega::Metric {
 public:
  explicit Kappa(const Context& context) : width_(context.width()), counts_(width_ * width_) {
    if (context.signature.task != vega::Task::classification)
      throw vega::ParameterError("", "it needs classes");
  }

  [[nodiscard]] std::vector<vega::Objective> scores() const override {
    return {{.name = "kappa", .maximize = true}};
  }

  void add(vega::Predictions outputs, const vega::Batch& batch) override {
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      const auto row = outputs[0].subspan(sample * width_, width_);
      const std::int64_t predicted = std::ranges::max_element(row) - row.begin();
      ++counts_[(batch.targets.as<std::int64_t>()[sample] * width_) + predicted];
    }
  }

  vega::Metrics finish(vega::Collective& ranks) override {
    ranks.sum(counts_);
    double total = 0;
    double right = 0;
    double by_chance = 0;
    for (std::int64_t label = 0; label < width_; ++label) {
      double actual = 0;
      double predicted = 0;
      for (std::int64_t other = 0; other < width_; ++other) {
        actual += counts_[(label * width_) + other];
        predicted += counts_[(other * width_) + label];
      }
      total += actual;
      right += counts_[(label * width_) + label];
      by_chance += actual * predicted;
    }
    const double room = (total * total) - by_chance;
    return {{"kappa", room > 0 ? ((right * total) - by_chance) / room : 0}};
  }

 private:
  std::int64_t width_;
  /// A row for each true class, and a column for each predicted one.
  std::vector<double> counts_;
};

}  // namespace

VEGA_PLUGIN(registry) { registry.add<vega::Metric, Kappa>("MyClass", "Cohen's kappa."); }
