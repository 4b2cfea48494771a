#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "pipesteps/search/quota.hpp"
#include "pipesteps/support/inputs.hpp"
#include "pipesteps/support/setup.hpp"
#include "vega/search_algorithm.hpp"

namespace vega::steps {

/// A search as its step's config defines it: what is varied, by which algorithm, and toward what.
class Search {
 public:
  Search(const StepContext& step, Input input);

  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] const ParameterSpace& space() const { return space_; }
  [[nodiscard]] const Quota& quota() const { return quota_; }
  [[nodiscard]] const std::vector<Objective>& objectives() const { return objectives_; }
  [[nodiscard]] const ClassSpec& algorithm_spec() const { return spec_; }
  [[nodiscard]] SearchAlgorithm& algorithm() const { return *algorithm_; }
  /// Whether `trainer.epochs` has a say in the plan.
  [[nodiscard]] bool uses_trainer_epochs() const;

  /// `trial` is absent for a sample that is only being looked at.
  [[nodiscard]] Recipe recipe(std::optional<TrialId> trial, const Candidate& sample) const;
  /// Makes a setup of each of the space's probes, and so finds what is wrong with any searched value.
  void for_each_probe(const std::function<void(const Setup&)>& visit) const;

 private:
  [[nodiscard]] Rivals find_rivals() const;
  [[nodiscard]] Recipe lay_over(const Value& settings) const;
  [[nodiscard]] double cost(const Candidate& sample) const;
  void start_algorithm();

  const StepContext& step_;
  Input input_;
  Quota quota_;
  ParameterSpace space_;
  Rivals rivals_;
  ClassSpec spec_;
  std::vector<Objective> objectives_;
  std::optional<SearchProblem> problem_;
  std::unique_ptr<SearchAlgorithm> algorithm_;
};

}  // namespace vega::steps
