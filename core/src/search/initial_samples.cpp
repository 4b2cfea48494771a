#include <algorithm>

#include "vega/search_algorithm.hpp"

namespace vega {
namespace {

/// Takes dotted keys, nested maps or a mixture.
void flatten(const ParameterSpace& space, const Value& entries, const std::string& prefix, Candidate& flat) {
  for (const auto& [key, value] : entries.as_map()) {
    if (value.is_map() && space.find(prefix + key) == nullptr) {
      flatten(space, value, prefix + key + ".", flat);
    } else {
      flat.set(prefix + key, value);
    }
  }
}

/// Keys that `entry` leaves out get the step's own values if possible, and otherwise fixed random ones.
Candidate complete(const SearchProblem& problem, const Value& entry, Rng rng) {
  constexpr int kAttempts = 200;
  Candidate given;
  flatten(problem.space, entry, "", given);
  Candidate preferred = given;
  for (const auto& [key, value] : problem.configured.as_map()) {
    const Parameter* parameter = problem.space.find(key);
    if (!given.contains(key) && parameter != nullptr && parameter->encode(value)) preferred.set(key, value);
  }
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Point point = problem.space.encode(attempt == 0 ? preferred : given);
    if (!problem.space.repair(point, rng)) continue;
    Candidate sample = problem.space.decode(point);
    const auto kept = [&](const auto& pair) { return sample.contains(pair.first); };
    if (std::ranges::all_of(given.as_map(), kept)) return sample;
  }
  throw InputError(entry.origin(),
                   "this combination is forbidden, or has a key whose condition does not hold");
}

SearchProblem with_initial(SearchProblem problem, const Value& entries) {
  for (const Value& entry : entries.as_list()) {
    Candidate sample = complete(problem, entry, Rng(problem.initial.size()));
    if (std::ranges::count(problem.initial, sample) == 0) problem.initial.push_back(std::move(sample));
  }
  return problem;
}

class InitialFirst final : public SearchAlgorithm {
 public:
  InitialFirst(const ClassSpec& spec, SearchProblem problem)
      : problem_(std::move(problem)),
        untried_(problem_.initial),
        inner_(problem_.factory.create<SearchAlgorithm>(spec, problem_)) {}

  [[nodiscard]] SearchPlan plan() const override { return inner_->plan(); }

  [[nodiscard]] Next ask(Rng& rng) const override { return with_untried(inner_->ask(rng)); }
  [[nodiscard]] Next ask_in_time(Rng& rng, const TimeLeft& left) const override {
    return with_untried(inner_->ask_in_time(rng, left));
  }

  void tell(const TrialEvent& event) override {
    if (const auto* started = std::get_if<Started>(&event)) std::erase(untried_, started->start.sample);
    inner_->tell(event);
  }

  [[nodiscard]] std::optional<std::vector<TrialId>> prospects() const override { return inner_->prospects(); }
  [[nodiscard]] bool should_stop(TrialId trial) const override { return inner_->should_stop(trial); }

  [[nodiscard]] Value settings(std::optional<TrialId> trial, const Candidate& sample) const override {
    return inner_->settings(trial, sample);
  }

 private:
  [[nodiscard]] Next with_untried(Next next) const {
    Start* start = std::get_if<Start>(&next);
    if (start != nullptr && !start->parent && !untried_.empty()) {
      start->sample = untried_.front();
      start->source = "initial";
    }
    return next;
  }

  SearchProblem problem_;
  std::vector<Candidate> untried_;
  std::unique_ptr<SearchAlgorithm> inner_;
};

}  // namespace

Next SearchAlgorithm::ask_in_time(Rng& rng, const TimeLeft& /*left*/) const { return ask(rng); }

std::optional<std::vector<TrialId>> SearchAlgorithm::prospects() const { return {}; }

bool SearchAlgorithm::should_stop(TrialId /*trial*/) const { return false; }

Value SearchAlgorithm::settings(std::optional<TrialId> /*trial*/, const Candidate& sample) const {
  return sample;
}

std::unique_ptr<SearchAlgorithm> make_search_algorithm(ClassSpec spec, const SearchProblem& problem) {
  SearchProblem completed = with_initial(problem, spec.params["initial"]);
  spec.params.erase("initial");
  return std::make_unique<InitialFirst>(spec, std::move(completed));
}

}  // namespace vega
