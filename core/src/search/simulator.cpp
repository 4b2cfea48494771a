#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <unordered_set>

#include "search/choices.hpp"
#include "vega/search_contract.hpp"

namespace vega {
namespace {

constexpr std::size_t kMostEvents = 2'000'000;
constexpr int kMostRejectionsInARow = 1'000;

void require(bool holds, const char* breach) {
  if (!holds) throw std::logic_error(breach);
}

std::string describe(const Next& next) {
  if (const auto* start = std::get_if<Start>(&next)) {
    return fmt::format("start {} from {} for {} epochs", start->sample, start->parent.value_or(-1),
                       start->epochs);
  }
  if (const auto* promote = std::get_if<Promote>(&next)) {
    return fmt::format("promote {} to {} epochs", promote->trial, promote->epochs);
  }
  return std::holds_alternative<Wait>(next) ? "wait" : "done";
}

std::vector<double> arbitrary_rewards(const Candidate& sample, int epoch, std::size_t objectives) {
  Rng rng = Rng(0).derive(identity_of(sample));
  std::vector<double> rewards(objectives);
  for (double& reward : rewards) {
    const double limit = rng.uniform();
    reward = limit - (rng.uniform() / epoch);
  }
  return rewards;
}

class Simulator {
 public:
  Simulator(const ClassFactory& factory, const ClassSpec& spec, const ParameterSpace& space,
            const Simulation& simulation)
      : spec_(spec),
        simulation_(simulation),
        problem_{factory,
                 space,
                 simulation.objectives,
                 simulation.epochs,
                 simulation.workers,
                 simulation.configured,
                 simulation.cost,
                 simulation.deadline.has_value(),
                 simulation.can_pause},
        algorithm_(make_search_algorithm(spec, problem_)),
        search_{.plan = algorithm_->plan()},
        fate_(Rng(simulation.seed).derive("fate")) {}

  SimulatedSearch run() {
    for (const TrialEvent& event : simulation_.journal) tell(event);
    for (; clock_ != simulation_.deadline; ++clock_) {
      while (std::ssize(running_) < simulation_.workers && decide()) continue;
      if (running_.empty()) break;
      train(running_[fate_.below(std::ssize(running_))]);
      require(search_.events.size() < kMostEvents, "it does not finish");
    }
    return std::move(search_);
  }

 private:
  [[nodiscard]] Next ask(const SearchAlgorithm& algorithm) const {
    Rng rng = Rng(simulation_.seed).derive(decisions_);
    if (!simulation_.deadline) return algorithm.ask(rng);
    const auto left = static_cast<double>(*simulation_.deadline - clock_);
    return algorithm.ask_in_time(rng, {.share = left / static_cast<double>(*simulation_.deadline),
                                       .epochs_for = [&](TrialId) { return left / simulation_.workers; }});
  }

  void check_resumed(const Next& next) const {
    const auto resumed = make_search_algorithm(spec_, problem_);
    for (const TrialEvent& event : search_.events) resumed->tell(event);
    const std::string answer = describe(ask(*resumed));
    if (answer == describe(next)) return;
    throw std::logic_error(fmt::format("resumed after {} events it says '{}', not '{}'",
                                       search_.events.size(), answer, describe(next)));
  }

  void write_off() {
    const std::optional<std::vector<TrialId>> prospects = algorithm_->prospects();
    for (TrialId id = 0; prospects && id < std::ssize(search_.trials); ++id) {
      if (!search_.trials[id].running && std::ranges::count(*prospects, id) == 0) written_off_.insert(id);
    }
  }

  /// Returns whether there may be more to begin at once.
  bool decide() {
    const Next next = ask(*algorithm_);
    if (simulation_.resume_everywhere) {
      check_resumed(next);
      write_off();
    }
    if (const auto* start = std::get_if<Start>(&next)) return begin(*start);
    if (const auto* promote = std::get_if<Promote>(&next)) {
      check_grant(promote->trial, promote->epochs);
      tell(*promote);
      return true;
    }
    if (const auto* done = std::get_if<Done>(&next)) search_.reason = done->reason;
    require(std::holds_alternative<Done>(next) || !running_.empty(), "it waits while nothing runs");
    return false;
  }

  void check_grant(std::optional<TrialId> from, int epochs) const {
    int had = 0;
    if (from) {
      require(*from >= 0 && *from < std::ssize(search_.trials), "it names a trial that does not exist");
      const SimulatedTrial& trial = search_.trials[*from];
      require(!trial.running && !trial.dropped, "it goes on from a trial that is not paused");
      require(!written_off_.contains(*from), "it goes on from a trial that it left out of its prospects");
      had = trial.epoch;
    }
    require(epochs > had, "it grants no new epoch");
    require(epochs <= search_.plan.max_epochs, "it gives a trial more than the plan's max_epochs");
    const std::optional<std::int64_t>& cap = search_.plan.total_epochs;
    require(!cap || search_.epochs_spent + epochs - had <= *cap, "it exceeds the plan's total_epochs");
  }

  bool begin(const Start& start) {
    check_grant(start.parent, start.epochs);
    require(!search_.plan.trials || search_.trials_spent < *search_.plan.trials,
            "it exceeds the plan's trials");
    const auto& in_space = simulation_.in_space;
    require(in_space ? in_space(start.sample) : problem_.space.contains(start.sample), "it leaves the space");
    require(start.parent || !tried_.contains(identity_of(start.sample)), "it proposes a sample twice");

    Started started{std::ssize(search_.trials), start};
    started.start.sample = parse_json(to_json(start.sample));  // As the journal would hand it back.
    tell(started);
    const bool rejected = simulation_.rejects && simulation_.rejects(start.sample);
    if (rejected) tell(Dropped{started.trial, Dropped::Cause::rejected});
    rejections_in_a_row_ = rejected ? rejections_in_a_row_ + 1 : 0;
    require(rejections_in_a_row_ < kMostRejectionsInARow, "it proposes only what the quota rejects");
    return true;
  }

  void train(TrialId id) {
    const SimulatedTrial& trial = search_.trials[id];
    const int epoch = trial.epoch + 1;
    const std::vector<double> rewards =
        simulation_.rewards ? simulation_.rewards(id, trial.start.sample, epoch)
                            : arbitrary_rewards(trial.start.sample, epoch, simulation_.objectives);
    const bool finite = std::ranges::all_of(rewards, [](double reward) { return std::isfinite(reward); });
    if (!finite || fate_.chance(simulation_.failure_chance)) {
      tell(Dropped{id, Dropped::Cause::failed});
    } else if (fate_.chance(simulation_.cancel_chance)) {
      tell(Dropped{id, Dropped::Cause::cancelled});
    } else {
      tell(Reported{id, epoch, rewards});
      if (epoch == trial.granted) {
        tell(Paused{id});
      } else if (algorithm_->should_stop(id)) {
        tell(Dropped{id, Dropped::Cause::cancelled});
      }
    }
  }

  void tell(const TrialEvent& event) {
    std::visit([this](const auto& told) { apply(told); }, event);
    search_.events.push_back(event);
    algorithm_->tell(event);
  }

  void apply(const Started& started) {
    const std::optional<TrialId>& parent = started.start.parent;
    const int had = parent ? search_.trials[*parent].epoch : 0;
    search_.trials.push_back({.start = started.start, .epoch = had});
    tried_.insert(identity_of(started.start.sample));
    ++search_.trials_spent;
    apply(Promote{started.trial, started.start.epochs});
  }
  void apply(const Promote& promote) {
    SimulatedTrial& trial = search_.trials[promote.trial];
    search_.epochs_spent += promote.epochs - trial.epoch;
    trial.granted = promote.epochs;
    trial.running = true;
    running_.push_back(promote.trial);
    ++decisions_;
  }
  void apply(const Reported& reported) {
    SimulatedTrial& trial = search_.trials[reported.trial];
    trial.epoch = reported.epoch;
    if (trial.best.empty() || reported.rewards.front() > trial.best.front()) trial.best = reported.rewards;
  }
  void apply(const Paused& paused) {
    search_.trials[paused.trial].running = false;
    std::erase(running_, paused.trial);
  }
  void apply(const Dropped& dropped) {
    SimulatedTrial& trial = search_.trials[dropped.trial];
    trial.dropped = dropped.cause;
    search_.epochs_spent -= trial.granted - trial.epoch;
    if (dropped.cause == Dropped::Cause::rejected) --search_.trials_spent;
    apply(Paused{dropped.trial});
  }

  const ClassSpec& spec_;
  const Simulation& simulation_;
  SearchProblem problem_;
  std::unique_ptr<SearchAlgorithm> algorithm_;
  SimulatedSearch search_;
  Rng fate_;
  std::vector<TrialId> running_;
  std::unordered_set<std::string> tried_;
  std::unordered_set<TrialId> written_off_;
  std::uint64_t decisions_ = 0;
  /// The epochs that have been trained.
  std::int64_t clock_ = 0;
  int rejections_in_a_row_ = 0;
};

}  // namespace

SimulatedSearch simulate_search(const ClassFactory& factory, const ClassSpec& spec,
                                const ParameterSpace& space, const Simulation& simulation) {
  return Simulator(factory, spec, space, simulation).run();
}

}  // namespace vega
