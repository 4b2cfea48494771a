#pragma once

#include <map>
#include <set>
#include <string>

#include "pipesteps/search/rounds.hpp"
#include "pipesteps/search/search.hpp"
#include "pipesteps/support/time_limit.hpp"

namespace vega::steps {

/// Asks a search's algorithm, has its trials trained, and tells it what the journal then says.
class SearchRun {
 public:
  SearchRun(const StepContext& step, StepRun& run, const Search& search, const StragglerParams& stragglers);

  /// False if the time limit ended it.
  bool run();
  [[nodiscard]] Turns& turns() { return turns_; }

 private:
  [[nodiscard]] const TrialRecord& record(TrialId trial) const { return run_.state().trials.at(trial); }
  [[nodiscard]] Clock::time_point deadline() const;
  [[nodiscard]] TimeLeft time_left() const;
  [[nodiscard]] bool is_hopeless() const;

  bool take_turns();
  void stop_laggards();
  /// Of the trials that can neither go on nor win.
  void delete_needless_checkpoints();
  void tell_news();
  void tell(const TrialChange& change);
  void note_best(const TrialRecord& trial, const EpochRecord& epoch, const std::vector<double>& rewards);

  /// Fills the queue, and returns whether the algorithm has more to give at once.
  bool ask();
  /// These return false if the plan has no room for the decision.
  bool take(const Start& start);
  bool take(const Promote& promote);
  [[nodiscard]] bool affords(std::int64_t epochs) const;
  Metrics measure(TrialId trial, const Candidate& sample);
  void inherit_checkpoint(TrialId child, const TrialRecord& parent);
  const std::string& group_key(const TrialRecord& trial);

  const StepContext& step_;
  StepRun& run_;
  const Search& search_;
  SearchPlan plan_;
  TimeLimit limit_;
  Rounds rounds_;
  bool watches_stragglers_;
  Turns turns_;
  std::map<TrialId, std::string> group_keys_;

  /// What has been told: how much of the history, and what follows from it.
  std::size_t told_ = 0;
  bool replaying_ = true;
  std::int64_t decisions_ = 0;
  std::int64_t trials_ = 0;
  std::int64_t epochs_ = 0;
  std::map<TrialId, int> granted_;
  /// Those that have reported since `stop_laggards`.
  std::vector<TrialId> reported_;
  /// Those that are not running and may have checkpoints.
  std::set<TrialId> resting_;
  std::size_t next_sweep_ = 0;
  int failures_ = 0;
  int rejections_in_a_row_ = 0;
  const TrialRecord* best_ = nullptr;
  double best_reward_ = 0;
};

}  // namespace vega::steps
