#pragma once

#include <functional>
#include <set>

#include "algorithms/models/surrogate.hpp"
#include "algorithms/parts/composed.hpp"
#include "algorithms/parts/pareto.hpp"

namespace vega::search {

/// Gives a scored trial the one number by which a model is to know it.
using Scorer = std::function<double(const TrialRecord&)>;

/// Compares trials at the highest epoch that enough of them have reached, as BOHB does.
Scorer score_at_shared_epoch(const History& history);

struct ModelOptions {
  /// How many results precede the first use of the model.
  std::int64_t random_samples = 8;
  /// The share of later proposals that are random too.
  double random_share = 0;
  std::function<Scorer(const History&)> scorer = score_at_shared_epoch;
  /// Merit is divided by this power of a candidate's cost.
  double cost_power = 0;
  /// What to try before anything else.
  std::optional<Proposal> first;
};

/// Proposes the most promising of many candidates, drawn at random and near the best trials. The model sees a
/// bounded number of trials, so that a proposal takes about as long after any number of them.
class ModelSampler final : public RandomSampler {
 public:
  ModelSampler(const SearchProblem& problem, std::unique_ptr<Surrogate> surrogate, ModelOptions options);

  [[nodiscard]] std::optional<Proposal> propose(const History& history, Rng& rng) const override;
  void observe(const History& history, TrialId trial) override;
  [[nodiscard]] int lookahead() const override { return 1; }

 private:
  struct Contender {
    Point point;
    double merit = 0;
  };
  /// Trials for the model, and the best of them, near which to look.
  struct Selection {
    std::vector<TrialId> trials;
    std::size_t leaders = 0;
  };

  [[nodiscard]] Selection select(const History& history, const Scorer& score) const;
  [[nodiscard]] Evidence results(const History& history, const std::vector<TrialId>& trials,
                                 const Scorer& score) const;
  [[nodiscard]] Evidence admissions(const History& history) const;
  [[nodiscard]] Merit merit(const History& history, const Selection& selection, const Scorer& score,
                            Rng& rng) const;
  /// Adds those of `points` that are valid and new, and keeps the best, best first.
  void weigh(const History& history, std::vector<Point> points, const Merit& merit,
             std::vector<Contender>& shortlist, Rng& rng) const;
  [[nodiscard]] const Contender& best_for_its_cost(const std::vector<Contender>& shortlist) const;

  const SearchProblem& problem_;
  std::unique_ptr<Surrogate> surrogate_;
  /// Learns what the quota rejects.
  std::unique_ptr<Surrogate> gate_;
  ModelOptions options_;
  Features features_;
  /// The trials that may be among the best: with several objectives, and with one.
  Population elite_;
  std::set<TrialId> pool_;
  std::int64_t turns_ = 0;
  std::int64_t next_calibration_ = 0;
  std::int64_t rejections_in_a_row_ = 0;
};

}  // namespace vega::search
