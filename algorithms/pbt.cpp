// Population-based training (Jaderberg et al., 2017), in synchronous rounds.

#include <algorithm>

#include "algorithms/parts/budget.hpp"
#include "algorithms/parts/composed.hpp"
#include "algorithms/parts/pareto.hpp"
#include "algorithms/parts/variation.hpp"
#include "algorithms/register.hpp"

namespace vega::search {
namespace {

constexpr std::string_view kOptimizerPrefix = "trainer.optimizer.params.";

/// Whether a trial that goes on from another's checkpoint can have another value.
bool may_change(const Parameter& parameter) {
  return parameter.ordered && !parameter.key.starts_with("network.") && !parameter.key.starts_with("model.");
}

void perturb(const Parameter& parameter, Point& point, Rng& rng) {
  constexpr double kStays = 0.2;
  constexpr double kStep = 0.1;
  if (!may_change(parameter) || !parameter.is_set(point) || rng.chance(kStays)) return;
  double& slot = point[parameter.offset];
  const double before = slot;
  const bool up = rng.chance(0.5);
  if (parameter.kind != Parameter::Kind::choice) {
    const double step = kStep * (slot == 0 ? parameter.high - parameter.low : std::abs(slot));
    slot += up ? step : -step;
    slot = std::clamp(parameter.kind == Parameter::Kind::integer ? std::round(slot) : slot, parameter.low,
                      parameter.high) +
           0.0;
  }
  if (slot == before && parameter.kind != Parameter::Kind::real) slot = step_once(parameter, slot, up);
}

class Pbt final : public SearchAlgorithm {
 public:
  struct Params {
    Budget budget;
    int size = 16;
    int each_epochs = 3;
    int rounds = 200;

    void describe(Schema& s) {
      s.field("policy.config_count", size, "The size of the population.").at_least(1).at_most(1'000);
      s.field("policy.each_epochs", each_epochs, "The epochs of one round.").at_least(1).at_most(1'000);
      s.field("policy.total_rungs", rounds, "The most rounds.").at_least(1).at_most(kMostEpochs);
      budget.describe_epochs(s, "no cap", "all rounds");
    }
  };

  Pbt(const Params& params, const SearchProblem& problem) : history_(problem.space) {
    if (!problem.can_pause)
      throw ParameterError("", "PBTHpo copies checkpoints, so it needs trials that can pause");
    const Budget budget = params.budget.settled(params.each_epochs * params.rounds);
    const std::int64_t total = budget.total_epochs.value_or(kMostTrials);
    each_epochs_ = std::min(params.each_epochs, *budget.max_epochs);
    size_ = static_cast<int>(std::min<std::int64_t>(params.size, total / each_epochs_));
    const auto rounds = std::min<std::int64_t>(
        {params.rounds, *budget.max_epochs / each_epochs_, total / (size_ * each_epochs_)});
    replaced_ = size_ == 1 ? 0 : std::max(1, size_ / 4);
    budget_ = {size_ + ((rounds - 1) * replaced_), rounds * size_ * each_epochs_,
               static_cast<int>(rounds * each_epochs_)};
    stage_.epochs = each_epochs_;
  }

  [[nodiscard]] SearchPlan plan() const override {
    SearchPlan plan = budget_.plan();
    plan.lookahead = kFullLookahead;
    plan.details = {fmt::format("{} rounds of {} epochs; after each, {} of the {} trials are replaced",
                                plan.max_epochs / each_epochs_, each_epochs_, replaced_, size_)};
    return plan;
  }

  [[nodiscard]] Next ask(Rng& rng) const override {
    if (std::optional<Next> turn = next_turn(stage_, rng)) return *turn;
    if (history_.running().empty() && stage_.epochs < *budget_.max_epochs) {
      if (std::optional<Next> turn = next_turn(following(), rng)) return *turn;
    }
    return wait_or_finish(history_);
  }

  void tell(const TrialEvent& event) override {
    const auto* started = std::get_if<Started>(&event);
    const auto* promote = std::get_if<Promote>(&event);
    const int epochs = started != nullptr ? started->start.epochs : promote != nullptr ? promote->epochs : 0;
    if (epochs > stage_.epochs) stage_ = following();
    history_.record(event);

    const TrialId trial = trial_of(event);
    if (epochs > 0) stage_.members.push_back(trial);
    if (started != nullptr) {
      lineage_.push_back({started->start.parent, history_[trial].epoch});
      ++stage_.started;
    } else if (history_[trial].state == TrialRecord::State::rejected) {
      --stage_.started;
    }
  }

  [[nodiscard]] std::optional<std::vector<TrialId>> prospects() const override {
    std::vector<TrialId> trials = stage_.elders;
    trials.insert(trials.end(), stage_.members.begin(), stage_.members.end());
    return trials;
  }

  /// Adds `trainer.all_configs`: from which part of the training on, which values the optimizer had.
  [[nodiscard]] Value settings(std::optional<TrialId> trial, const Candidate& sample) const override {
    Value::List stages;
    for (; trial; trial = lineage_.at(*trial).parent) {
      Value values = Value::Map{};
      const Candidate own = history_.space().decode(history_[*trial].point);
      for (const auto& [key, value] : own.as_map()) {
        if (key.starts_with(kOptimizerPrefix)) values.set(key.substr(kOptimizerPrefix.size()), value);
      }
      const double from = static_cast<double>(lineage_[*trial].born) / *budget_.max_epochs;
      if (!values.as_map().empty()) stages.emplace_back(Value::Map{{"from", from}, {"params", values}});
    }
    if (stages.empty()) return sample;
    std::ranges::reverse(stages);
    return Value(sample).set("trainer.all_configs", std::move(stages));
  }

 private:
  struct Stage {
    /// What its trials have had when it ends.
    int epochs = 0;
    /// Those who ended the stage before, best first.
    std::vector<TrialId> elders;
    std::vector<TrialId> members;
    int started = 0;
  };
  struct Birth {
    std::optional<TrialId> parent;
    int born = 0;
  };

  [[nodiscard]] Stage following() const {
    std::vector<TrialId> living = stage_.members;
    std::erase_if(living, [&](TrialId trial) { return history_[trial].state != TrialRecord::State::paused; });
    return {stage_.epochs + each_epochs_, rank_trials(history_, living, &TrialRecord::latest).trials};
  }

  [[nodiscard]] Point offspring(TrialId parent, Rng& rng) const {
    constexpr int kAttempts = 50;
    const ParameterSpace& space = history_.space();
    const Point& original = history_[parent].point;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      Point point = original;
      for (const Parameter& parameter : space.parameters()) perturb(parameter, point, rng);
      if (!space.repair(point, rng) || fingerprint(point) == fingerprint(original)) continue;
      const auto still_fits = [&](const Parameter& p) {
        return may_change(p) || p.is_set(point) == p.is_set(original);
      };
      if (std::ranges::all_of(space.parameters(), still_fits)) return point;
    }
    return original;
  }

  /// Copies come first, while their parents are still paused.
  [[nodiscard]] std::optional<Next> next_turn(const Stage& stage, Rng& rng) const {
    const ParameterSpace& space = history_.space();
    const bool first = stage.epochs == each_epochs_;
    const int kept = std::min(static_cast<int>(stage.elders.size()), size_ - replaced_);
    const int fresh = first ? size_ : std::min(kept, replaced_);
    const Round round{fmt::format("round {}", stage.epochs / each_epochs_), kept + fresh};
    if (stage.started < fresh && budget_.allows_start(history_, each_epochs_)) {
      if (first) {
        if (const auto point = history_.draw_new(rng))
          return Start{space.decode(*point), stage.epochs, "random", {}, round};
      } else if (const TrialId parent = stage.elders[stage.started]; is_idle(parent, stage)) {
        return Start{space.decode(offspring(parent, rng)), stage.epochs, "copied", parent, round};
      }
    }
    for (int rank = 0; rank < kept && budget_.epochs_left(history_) >= each_epochs_; ++rank) {
      if (is_idle(stage.elders[rank], stage)) return Promote{stage.elders[rank], stage.epochs, round};
    }
    return {};
  }

  [[nodiscard]] bool is_idle(TrialId trial, const Stage& stage) const {
    return history_[trial].state == TrialRecord::State::paused &&
           history_[trial].granted + each_epochs_ == stage.epochs;
  }

  History history_;
  Budget budget_;
  int size_ = 0;
  int each_epochs_ = 0;
  int replaced_ = 0;
  Stage stage_;
  std::vector<Birth> lineage_;
};

}  // namespace

void register_pbt(Registry& registry) {
  registry.add<SearchAlgorithm, Pbt>(
      "PBTHpo", "A population trains in rounds; the worst are replaced by varied copies of the best.",
      {"PBT"});
}

}  // namespace vega::search
