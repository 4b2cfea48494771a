#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "vega/class_factory.hpp"
#include "vega/metrics.hpp"
#include "vega/search_space.hpp"

namespace vega {

/// The synchronous rung or generation that a turn belongs to, and how many turns it has at most. Empty for a
/// turn that nothing waits for.
struct Round {
  std::string name;
  int size = 0;
};

/// Begin a trial and train it until it has had `epochs`. The runner numbers trials in order, from 0.
struct Start {
  Candidate sample;
  int epochs = 1;
  /// How the sample was chosen, such as `random` or `model`. The step's log counts these.
  std::string source;
  /// A paused trial whose last checkpoint this one goes on from. Its epochs count toward `epochs`.
  std::optional<TrialId> parent;
  Round round;
};
/// Go on with a paused trial until it has had `epochs` in all.
struct Promote {
  TrialId trial = 0;
  int epochs = 1;
  Round round;
};
/// Nothing can be decided until a running trial reports.
struct Wait {};
/// Nothing is left to begin. Running trials end their turn, and `ask` is called again after each.
struct Done {
  std::string reason;
};
using Next = std::variant<Start, Promote, Wait, Done>;

/// The runner has taken up a `Start`.
struct Started {
  TrialId trial = 0;
  Start start;
};
/// A trial has had `epoch` epochs, and its rewards are finite: one for each objective, larger being better.
struct Reported {
  TrialId trial = 0;
  int epoch = 0;
  std::vector<double> rewards;
};
/// A trial has had the epochs that it was given, and has reported at least once.
struct Paused {
  TrialId trial = 0;
};
/// A trial will not go on. Only one that was cancelled can still win, with what it had reported.
struct Dropped {
  enum class Cause : std::uint8_t { failed, cancelled, rejected };
  TrialId trial = 0;
  Cause cause = Cause::failed;
};
/// A `Promote` is told back when the runner has taken it up.
using TrialEvent = std::variant<Started, Promote, Reported, Paused, Dropped>;

/// What an algorithm searches. It outlives the algorithm.
struct SearchProblem {
  const ClassFactory& factory;
  const ParameterSpace& space;
  std::size_t objectives = 1;
  /// `trainer.epochs`.
  int epochs = 1;
  int workers = 1;
  /// The step's own values for the searched keys, where it has any.
  Candidate configured;
  /// The multiply-accumulates of a sample's model, or 1 where there is no model. May be empty.
  std::function<double(const Candidate&)> cost;
  /// Whether the run ends by the clock, so that an algorithm needs no budget of its own.
  bool time_limited = false;
  /// If not, a promoted trial would start over, and `should_stop` is the way to save epochs.
  bool can_pause = true;
  /// The samples of `search_algorithm.initial`, which `make_search_algorithm` fills in.
  std::vector<Candidate> initial;
};

/// The most that a search will do.
struct SearchPlan {
  /// The most epochs that one trial gets: the horizon of every trial's schedule.
  int max_epochs = 1;
  /// Bounds on the whole step, which the runner holds the algorithm to. Absent if there is none.
  std::optional<std::int64_t> trials;
  std::optional<std::int64_t> total_epochs;
  /// Lines for the user on the rungs or generations.
  std::vector<std::string> details;
  /// How many decisions for each worker may be asked ahead of results without making the search worse.
  int lookahead = 1;
};

/// How near the end of a step's time is, in terms that need no clock.
struct TimeLeft {
  /// Of the step's whole time, from 1 down to 0.
  double share = 1;
  /// The further epochs that a trial which has reported could have at its pace, if it went on at once.
  std::function<double(TrialId)> epochs_for;
};

/// Ask and tell, with no files, threads or clock. Only `tell` changes what it decides, so telling it the
/// journal again resumes it. `objective_keys` is the runner's, and does not reach its parameters.
class SearchAlgorithm : public Component {
 public:
  static constexpr std::string_view kKind = "search_algorithm";
  using Context = SearchProblem;
  ~SearchAlgorithm() override;

  [[nodiscard]] virtual SearchPlan plan() const = 0;
  /// The answer must depend only on `rng` and on what has been told.
  [[nodiscard]] virtual Next ask(Rng& rng) const = 0;
  /// Asked in place of `ask` under `general.time_limit`, so that trials can be finished before the runner
  /// cuts them off. By default it is `ask`.
  [[nodiscard]] virtual Next ask_in_time(Rng& rng, const TimeLeft& left) const;
  virtual void tell(const TrialEvent& event) = 0;
  /// Asked when a trial has reported in the middle of its turn. One that is stopped is told as cancelled.
  [[nodiscard]] virtual bool should_stop(TrialId trial) const;
  /// The paused trials that may yet be promoted or copied under this budget; by default, any. The runner
  /// deletes the checkpoints of the others, unless they may win.
  [[nodiscard]] virtual std::optional<std::vector<TrialId>> prospects() const;
  /// The dotted keys and values to lay over the step's config for a sample: by default, the sample itself.
  /// `trial` has been told as started, or is absent for a probe.
  [[nodiscard]] virtual Value settings(std::optional<TrialId> trial, const Candidate& sample) const;
};

/// Creates the algorithm and gives it the parameter `initial`, a list of samples. These take the place of
/// its first proposals, so an algorithm must learn each trial's sample from `Started`.
std::unique_ptr<SearchAlgorithm> make_search_algorithm(ClassSpec spec, const SearchProblem& problem);

}  // namespace vega
