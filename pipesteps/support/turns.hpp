#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pipesteps/support/recipe.hpp"
#include "vega/pipe_step.hpp"

namespace vega::steps {

/// A request for a job about one trial's recipe. `role` names its log.
JobRequest request_about(const StepContext& step, std::string type, TrialId trial, const Recipe& recipe,
                         const std::string& role);

/// Has workers train the epochs that trials have been granted, and journals what comes of them.
class Turns {
 public:
  struct Options {
    std::function<Recipe(const TrialRecord&)> recipe;
    int concurrency = 1;
    int ranks = 1;
    /// Trials whose keys are equal and not empty may share a job. Without it none do.
    std::function<std::string(const TrialRecord&)> group_key;
  };
  static constexpr int kLargestGroup = 8;

  /// Takes up the turns that the journal has as unfinished.
  Turns(const StepContext& step, StepRun& run, Options options);

  [[nodiscard]] const StepContext& step() const { return step_; }
  [[nodiscard]] StepRun& run() const { return run_; }
  [[nodiscard]] Recipe recipe(const TrialRecord& trial) const { return options_.recipe(trial); }

  /// For a trial that has just been granted epochs.
  void enqueue(TrialId trial) { queue_.push_back(trial); }
  [[nodiscard]] int queued() const { return static_cast<int>(queue_.size()); }
  [[nodiscard]] int free_slots() const;
  [[nodiscard]] bool idle() const { return queue_.empty() && jobs_.empty(); }
  /// Zero for a trial that is not on a worker.
  [[nodiscard]] double seconds_on_worker(TrialId trial) const;

  /// Starts queued turns while there is room. If no more will follow for now, these share the idle cores.
  void launch(bool more_follow);
  /// Takes in one event from a worker. False if `deadline` came first.
  bool wait(Clock::time_point deadline);

  /// Journals that a trial will not go on. The other trials of its job are queued again.
  void drop(TrialId trial, TrialStatus status, const std::string& cause);
  void cancel_all(const std::string& cause);

  /// The checkpoint of an epoch; if it is gone or damaged, it is trained again first.
  std::filesystem::path checkpoint(const TrialRecord& trial, const EpochRecord& epoch);
  [[nodiscard]] JobRequest request(std::string type, TrialId trial, const Recipe& recipe,
                                   const std::string& role) const {
    return request_about(step_, std::move(type), trial, recipe, role);
  }

 private:
  struct RunningJob {
    std::vector<TrialId> trials;
    int target = 0;
    int slots = 1;
    std::int64_t memory = 0;
    Clock::time_point start;
  };

  [[nodiscard]] const TrialRecord& record(TrialId trial) const { return run_.state().trials.at(trial); }
  [[nodiscard]] int threads_for(int slots) const;
  /// About the bytes that the first queued trial will take, or nothing if running ones must end first.
  [[nodiscard]] std::optional<std::int64_t> memory_for_next() const;
  [[nodiscard]] JobRequest training(const std::vector<TrialId>& trials, int target, int slots) const;
  [[nodiscard]] Value describe_member(const TrialRecord& trial, int target) const;
  std::vector<TrialId> take_group(bool more_follow);
  void take_results(const Value& results);
  void take_epoch(const TrialRecord& trial, const Value& result);
  void take_end(const JobEvent& event);
  void stage_drop(TrialId trial, TrialStatus status, const std::string& cause);
  [[nodiscard]] std::vector<TrialId> unfinished(const RunningJob& job) const;

  const StepContext& step_;
  StepRun& run_;
  Options options_;
  std::deque<TrialId> queue_;
  std::map<JobId, RunningJob> jobs_;
  /// How often a trial's job has ended under it since its last epoch. Such a trial runs alone.
  std::map<TrialId, int> mishaps_;
};

}  // namespace vega::steps
