// A dataset, a network and a search algorithm, as a user would write them.

#include <cmath>
#include <numbers>

#include "vega/dataset.hpp"
#include "vega/network.hpp"
#include "vega/plugin.hpp"
#include "vega/search_algorithm.hpp"

namespace {

/// Points on concentric rings. The class is the ring.
class Rings final : public vega::Dataset {
 public:
  struct Params {
    int rings = 3;
    int points = 600;
    void describe(vega::Schema& s) {
      s.field("rings", rings, "The number of classes.").at_least(2);
      s.field("points", points, "In the training split, and again in the test split.").at_least(10);
    }
  };
  explicit Rings(Params params) : params_(params) {}

  [[nodiscard]] vega::Signature signature() const override {
    return {.inputs = {{.name = "point", .dtype = vega::DType::f32, .shape = {2}}}, .outputs = params_.rings};
  }
  [[nodiscard]] std::int64_t size(vega::Split split) const override {
    return split == vega::Split::val ? 0 : params_.points;
  }
  void read(vega::Split split, std::int64_t index, const vega::Sample& sample) const override {
    vega::Rng rng = vega::Rng(static_cast<int>(split)).derive(index);
    const std::int64_t ring = index % params_.rings;
    const double radius = static_cast<double>(ring) + rng.uniform(0.2, 0.8);
    const double angle = rng.uniform(0, 2 * std::numbers::pi);
    sample.input()[0] = static_cast<float>(radius * std::cos(angle));
    sample.input()[1] = static_cast<float>(radius * std::sin(angle));
    sample.set_label(ring);
  }

 private:
  Params params_;
};

/// One hidden layer, whose units are products of two linear functions.
class Quadratic final : public vega::SimpleNetwork {
 public:
  struct Params {
    int width = 8;
    void describe(vega::Schema& s) { s.field("width", width, "Hidden units.").at_least(1); }
  };
  explicit Quadratic(Params params) : width_(params.width) {}

  [[nodiscard]] vega::NodeId build_one(const vega::Scope& scope, vega::NodeId x) const override {
    x = scope.flatten("view", x);
    const vega::NodeId left = scope.add("left", vega::op::Linear{width_}, x);
    const vega::NodeId right = scope.add("right", vega::op::Linear{width_}, x);
    const vega::NodeId product = scope.add("product", vega::op::Mul{}, vega::NodeIds{left, right});
    return scope.add("head", vega::op::Linear{scope.output_width()}, product);
  }

 private:
  int width_;
};

/// Gives random samples one epoch each, and trains the best of them to the end.
class Audition final : public vega::SearchAlgorithm {
 public:
  struct Params {
    int samples = 8;
    void describe(vega::Schema& s) { s.field("samples", samples, "Candidates to hear.").at_least(1); }
  };
  Audition(Params params, const vega::SearchProblem& problem) : samples_(params.samples), problem_(problem) {}

  [[nodiscard]] vega::SearchPlan plan() const override {
    return {
        .max_epochs = problem_.epochs, .trials = samples_, .total_epochs = samples_ + problem_.epochs - 1};
  }

  [[nodiscard]] vega::Next ask(vega::Rng& rng) const override {
    if (started_ < samples_) return vega::Start{.sample = problem_.space.sample(rng), .source = "random"};
    if (heard_ < samples_) return vega::Wait{};
    if (promoted_ || !best_ || problem_.epochs == 1) return vega::Done{"the audition is over"};
    return vega::Promote{.trial = best_->trial, .epochs = problem_.epochs};
  }

  void tell(const vega::TrialEvent& event) override {
    if (std::holds_alternative<vega::Started>(event)) {
      ++started_;
    } else if (std::holds_alternative<vega::Promote>(event)) {
      promoted_ = true;
    } else if (const auto* report = std::get_if<vega::Reported>(&event)) {
      if (!best_ || report->rewards > best_->rewards) best_ = *report;
    } else {
      ++heard_;
    }
  }

 private:
  int samples_;
  const vega::SearchProblem& problem_;
  int started_ = 0;
  int heard_ = 0;
  bool promoted_ = false;
  std::optional<vega::Reported> best_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Dataset, Rings>("Rings", "Points on concentric rings.");
  registry.add<vega::Network, Quadratic>("Quadratic", "A hidden layer of products.");
  registry.add<vega::SearchAlgorithm, Audition>("Audition", "One epoch for all, and the rest for the best.");
}
