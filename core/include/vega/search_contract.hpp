#pragma once

// What every search algorithm must do, checked without training anything. In a plugin's tests:
//
//     const auto factory = vega::ClassFactory::standard({"my_plugin.so"});
//     const auto spec = vega::ClassSpec::flat(vega::parse_yaml("{type: Mine, trials: 20}", "test"));
//     EXPECT_THAT(vega::check_search_contract(factory, spec), testing::IsEmpty());

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "vega/search_algorithm.hpp"

namespace vega {

/// A made-up step for an algorithm to search.
struct Simulation {
  std::uint64_t seed = 0;
  int workers = 1;
  std::size_t objectives = 1;
  /// `trainer.epochs`.
  int epochs = 9;
  /// For each epoch, the chances that a trial fails (as one does whose score is NaN) and is cancelled.
  double failure_chance = 0;
  double cancel_chance = 0;
  bool can_pause = true;
  /// Stands for a quota.
  std::function<bool(const Candidate&)> rejects;
  /// Stands for a time limit: the run ends after this many epochs.
  std::optional<std::int64_t> deadline;
  /// A trial's rewards after an epoch; one that is not finite fails the trial. By default, arbitrary curves.
  std::function<std::vector<double>(TrialId, const Candidate&, int epoch)> rewards;
  /// In place of `ParameterSpace::contains`, for an algorithm whose samples need its codec.
  std::function<bool(const Candidate&)> in_space;
  Candidate configured;
  std::function<double(const Candidate&)> cost;
  /// The events of an earlier run that has ended, which are told first.
  std::vector<TrialEvent> journal;
  /// Whether to check each answer against that of a new algorithm that is told the events so far.
  bool resume_everywhere = false;
};

struct SimulatedTrial {
  Start start;
  /// What it has been given, and has had.
  int granted = 0;
  int epoch = 0;
  bool running = true;
  std::optional<Dropped::Cause> dropped;
  /// Of the epoch with the best first reward.
  std::vector<double> best;
};

struct SimulatedSearch {
  SearchPlan plan;
  std::vector<TrialEvent> events;
  std::vector<SimulatedTrial> trials;
  /// As the budget counts them.
  std::int64_t trials_spent = 0;
  std::int64_t epochs_spent = 0;
  /// Why the algorithm stopped.
  std::string reason;
};

/// Runs a search as the runner would. Throws std::logic_error at the first thing that the algorithm must not
/// do: leave the space or its plan, repeat a sample, go on from a trial that is not paused, or never finish.
SimulatedSearch simulate_search(const ClassFactory& factory, const ClassSpec& spec,
                                const ParameterSpace& space, const Simulation& simulation = {});

struct ContractOptions {
  /// `search_space` sections. By default, one with every type and rule, and one that is soon used up.
  std::vector<Value> spaces;
  bool several_objectives = true;
  /// Whether it takes trials that cannot pause.
  bool without_pauses = true;
  std::function<bool(const Candidate&)> in_space;
};

/// Simulates the algorithm with one worker and many, with failures, rejections and ties, and resumed at every
/// event. Returns what went wrong. Give it a small budget: the work grows with the square of the events.
std::vector<std::string> check_search_contract(const ClassFactory& factory, const ClassSpec& spec,
                                               const ContractOptions& options = {});

}  // namespace vega
