#pragma once

#include <memory>
#include <optional>
#include <string>

#include "algorithms/parts/history.hpp"

namespace vega::search {

/// The lookahead of a schedule or a sampler that loses nothing by it.
constexpr int kFullLookahead = 8;

/// Decides which trial gets the next epochs.
class Schedule {
 public:
  virtual ~Schedule() = default;

  [[nodiscard]] virtual SearchPlan plan() const = 0;
  /// A `Start` has no sample yet, and may be given only if `can_start`.
  [[nodiscard]] virtual Next next(const History& history, bool can_start) const = 0;
  /// The trial that must go on now if it is to finish in time. It goes before `next`.
  [[nodiscard]] virtual std::optional<Promote> urgent(const History& /*history*/,
                                                      const TimeLeft& /*time*/) const {
    return {};
  }
  [[nodiscard]] virtual bool should_stop(const History& /*history*/, TrialId /*trial*/) const {
    return false;
  }
  /// The paused trials that it may yet promote.
  [[nodiscard]] virtual std::vector<TrialId> prospects() const { return {}; }
  /// Called after `history` has recorded the event.
  virtual void tell(const History& /*history*/, const TrialEvent& /*event*/) {}
};

struct Proposal {
  Point point;
  std::string source;
};

/// Decides what a new trial tries.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// A valid point that has not been tried. Nothing if the space is used up.
  [[nodiscard]] virtual std::optional<Proposal> propose(const History& history, Rng& rng) const = 0;
  /// Called when a trial has paused or been dropped, after `history` has recorded that.
  virtual void observe(const History& /*history*/, TrialId /*trial*/) {}
  [[nodiscard]] virtual int lookahead() const { return kFullLookahead; }
};

/// Uniform draws, on which the other samplers fall back.
class RandomSampler : public Sampler {
 public:
  [[nodiscard]] std::optional<Proposal> propose(const History& history, Rng& rng) const override;
};

/// An algorithm that is a schedule with a sampler.
class ComposedSearch : public SearchAlgorithm {
 public:
  ComposedSearch(const SearchProblem& problem, std::unique_ptr<Schedule> schedule,
                 std::unique_ptr<Sampler> sampler)
      : history_(problem.space), schedule_(std::move(schedule)), sampler_(std::move(sampler)) {}

  [[nodiscard]] SearchPlan plan() const override;
  [[nodiscard]] Next ask(Rng& rng) const override;
  [[nodiscard]] Next ask_in_time(Rng& rng, const TimeLeft& left) const override;
  void tell(const TrialEvent& event) override;
  [[nodiscard]] std::optional<std::vector<TrialId>> prospects() const override {
    return schedule_->prospects();
  }
  [[nodiscard]] bool should_stop(TrialId trial) const override {
    return schedule_->should_stop(history_, trial);
  }

 private:
  History history_;
  std::unique_ptr<Schedule> schedule_;
  std::unique_ptr<Sampler> sampler_;
};

/// What a schedule says when it has nothing to begin now.
Next wait_or_finish(const History& history);

}  // namespace vega::search
