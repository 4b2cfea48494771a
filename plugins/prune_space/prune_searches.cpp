// Vega's two searches over pruning. Each is a general algorithm, started from models of all sizes.

#include "plugins/prune_space/prune_searches.hpp"

#include <algorithm>
#include <set>

#include "vega/search_algorithm.hpp"

namespace vega {
namespace {

/// How far one layer's share strays from that of a random model as a whole.
constexpr double kSpread = 0.2;

/// Leaves all to another algorithm but its random draws. Drawn layer by layer, they would all be of middling
/// size, and each would have a bottleneck.
class SizedSearch : public SearchAlgorithm {
 public:
  SizedSearch(const ClassSpec& spec, const SearchProblem& problem)
      : space_(problem.space), inner_(problem.factory.create<SearchAlgorithm>(spec, problem)) {}

  [[nodiscard]] SearchPlan plan() const override { return inner_->plan(); }

  [[nodiscard]] Next ask(Rng& rng) const override {
    Next next = inner_->ask(rng);
    auto* start = std::get_if<Start>(&next);
    if (start == nullptr || start->source != "random") return next;
    Point point = space_.encode(start->sample);
    const double share = rng.uniform();
    for (const Parameter& parameter : space_.parameters()) {
      if (!parameter.ordered || !parameter.is_set(point)) continue;
      parameter.slots(point)[0] = parameter.from_unit(std::clamp(share + (kSpread * rng.normal()), 0.0, 1.0));
    }
    if (space_.repair(point, rng) && !tried_.contains(to_json(space_.decode(point))))
      start->sample = space_.decode(point);
    return next;
  }

  void tell(const TrialEvent& event) override {
    if (const auto* started = std::get_if<Started>(&event))
      tried_.insert(to_json(space_.decode(space_.encode(started->start.sample))));
    inner_->tell(event);
  }

  [[nodiscard]] std::optional<std::vector<TrialId>> prospects() const override { return inner_->prospects(); }

 private:
  const ParameterSpace& space_;
  std::unique_ptr<SearchAlgorithm> inner_;
  std::set<std::string> tried_;
};

/// The keys with which candidates are also trained.
struct Epochs {
  Value most;
  Value total;

  void describe(Schema& s) {
    s.field("policy.max_epochs", most,
            "Fine-tunes each candidate so long. Default: trainer.epochs, or not at all.");
    s.field("policy.total_epochs", total,
            "The most epochs of all candidates; one that is only refitted counts 1.");
  }
  [[nodiscard]] Value section() const {
    return Value().set_path("policy.max_epochs", most).set_path("policy.total_epochs", total);
  }
};

class PruneEa final : public SizedSearch {
 public:
  struct Params {
    int random_samples = 32;
    int generations = 31;
    int individuals = 4;
    std::string codec = "PruneCodec";
    Epochs epochs;

    void describe(Schema& s) {
      s.field("policy.random_samples", random_samples, "The size of the first, random generation.")
          .at_least(1);
      s.field("policy.num_generation", generations, "The generations after the first.").at_least(0);
      s.field("policy.num_individual", individuals, "The size of each of those.").at_least(1);
      s.field("codec", codec, "The model itself says which layers are pruned together.")
          .one_of({"PruneCodec"});
      s.ignored({"policy.length"});
      epochs.describe(s);
    }

    [[nodiscard]] Value for_genetic() const {
      return epochs.section()
          .set_path("policy.random_samples", random_samples)
          .set_path("policy.num_generation", generations)
          .set_path("policy.num_individual", individuals);
    }
  };

  PruneEa(const Params& params, const SearchProblem& problem)
      : SizedSearch({"GA", params.for_genetic()}, problem) {}
};

class AutoPrune final : public SizedSearch {
 public:
  struct Params {
    int samples = 100;
    Value tuner = "GP";
    std::vector<double> range{50, 99};
    std::string prune_type = "prune";
    Epochs epochs;

    void describe(Schema& s) {
      s.field("num_samples", samples, "The candidates to score.").alias("policy.num_sample").at_least(1);
      s.field("tuner", tuner, "What proposes them, as in BayesSearch.");
      s.field("space_range", range, "The least and the most that a layer keeps, in percent.");
      s.field("prune_type", prune_type, "Channels are really cut, never masked.").one_of({"prune"});
      s.ignored({"space_key", "strategy", "hps_handler"});
      epochs.describe(s);
    }
  };

  AutoPrune(const Params& params, const SearchProblem& problem)
      : SizedSearch({"BayesSearch",
                     params.epochs.section().set("num_samples", params.samples).set("tuner", params.tuner)},
                    problem) {}
};

}  // namespace

void register_prune_searches(Registry& registry) {
  registry.add<SearchAlgorithm, PruneEa>("PruneEA", "Evolves the widths of a trained model.");
  registry.add<SearchAlgorithm, AutoPrune>("AutoPrune",
                                           "Searches the widths of a trained model with a tuner.");
}

}  // namespace vega
