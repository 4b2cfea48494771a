#include "algorithms/samplers/tuner.hpp"

#include <algorithm>

#include "algorithms/samplers/model.hpp"

namespace vega::search {

void Tuner::describe(Schema& s, const std::string& warmup_key) {
  s.field("tuner", name,
          "What proposes samples, in any case: TPE, GP, RF, hebo, GA or RandSearch. With several objectives, "
          "GA replaces TPE and RF.");
  s.field(warmup_key, random_samples,
          "Random trials before the tuner takes over. Default: the number of hyperparameters plus 2, from 5 "
          "to 16.")
      .at_least(0);
  rates.describe(s);
}

std::unique_ptr<Sampler> Tuner::make(const SearchProblem& problem) const {
  constexpr std::size_t kPopulation = 16;
  const std::vector<std::string> names = {"TPE", "GP", "RF", "hebo", "GA", "RandSearch"};
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto chosen = std::ranges::find_if(
      names, [&](const std::string& known) { return std::ranges::equal(known, name, {}, lower, lower); });
  if (chosen == names.end())
    throw ParameterError("tuner", "there is no tuner '{}'{}", name, suggest(name, names));

  const std::int64_t warmup =
      random_samples.value_or(std::clamp(static_cast<int>(problem.space.parameters().size()) + 2, 5, 16));
  const auto modelled = [&](std::unique_ptr<Surrogate> surrogate) {
    return std::make_unique<ModelSampler>(problem, std::move(surrogate), ModelOptions{warmup, random_share});
  };
  if (*chosen == "RandSearch") return std::make_unique<RandomSampler>();
  if (*chosen == "GP") return modelled(gp_surrogate(problem.space, {}));
  if (*chosen == "hebo") return modelled(gp_surrogate(problem.space, {power_transformed, true}));
  if (*chosen == "GA" || problem.objectives > 1)
    return std::make_unique<GeneticSampler>(warmup, kPopulation, rates);
  return modelled(*chosen == "RF" ? forest_surrogate() : parzen_surrogate());
}

}  // namespace vega::search
