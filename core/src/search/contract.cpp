#include <algorithm>
#include <stdexcept>

#include "search/choices.hpp"
#include "vega/search_contract.hpp"
#include "vega/yaml.hpp"

namespace vega {
namespace {

constexpr const char* kSpaces = R"(
- hyperparameters:
    - {key: optimizer, type: CATEGORY, range: [SGD, Adam, {type: RMSprop}]}
    - {key: momentum, type: FLOAT, range: [0, 0.99], slice: 2}
    - {key: lr, type: FLOAT_EXP, range: [1e-5, 1], slice: 2}
    - {key: width, type: INT_EXP, range: [8, 512], slice: 1}
    - {key: layers, type: INT, range: [1, 4], slice: 2}
    - {key: skips, type: BINARY_CODE, range: [3, 1]}
    - {key: nesterov, type: BOOL}
  condition:
    - {child: momentum, parent: optimizer, type: EQUAL, range: [SGD]}
    - {child: nesterov, parent: momentum, type: IN, range: [0.5, 0.99]}
    - {child: skips, parent: layers, type: IN, range: [3, 4]}
  forbidden:
    - {optimizer: SGD, layers: 4}
- hyperparameters:
    - {key: batch, type: CATEGORY, range: [64, 16, 32]}
    - {key: fixed, type: FLOAT, range: [1, 1], slice: 1}
    - {key: bias, type: BOOL}
  forbidden:
    - {batch: 16, bias: false}
)";

std::vector<std::pair<std::string, Simulation>> scenarios(const ContractOptions& options) {
  const auto one_in_three = [](const Candidate& sample) {
    return Rng(1).derive(identity_of(sample)).below(3) == 0;
  };
  std::vector<std::pair<std::string, Simulation>> all = {
      {"one worker", {.seed = 1, .resume_everywhere = true}},
      {"more workers than trials", {.seed = 2, .workers = 64}},
      {"failures and rejections",
       {.seed = 3,
        .workers = 3,
        .failure_chance = 0.1,
        .cancel_chance = 0.05,
        .rejects = one_in_three,
        .resume_everywhere = true}},
      {"every trial fails", {.seed = 4, .workers = 2, .failure_chance = 1}},
      {"equal scores",
       {.seed = 5, .rewards = [](TrialId, const Candidate&, int) { return std::vector{0.5}; }}},
      {"huge scores",
       {.seed = 6,
        .rewards = [](TrialId trial, const Candidate&,
                      int epoch) { return std::vector{trial % 3 == 0 ? -1e300 / epoch : 1.0 * trial}; }}},
      {"a time limit", {.seed = 10, .workers = 2, .deadline = 40, .resume_everywhere = true}},
      {"one epoch", {.seed = 7, .workers = 2, .epochs = 1}}};
  if (options.without_pauses)
    all.push_back({"no pauses", {.seed = 9, .workers = 2, .can_pause = false, .resume_everywhere = true}});
  if (options.several_objectives) {
    all.push_back(
        {"two objectives",
         {.seed = 8, .workers = 2, .objectives = 2, .failure_chance = 0.05, .resume_everywhere = true}});
  }
  for (auto& [name, simulation] : all) simulation.in_space = options.in_space;
  return all;
}

void check_outcome(const SimulatedSearch& search, const Simulation& simulation) {
  if (search.trials.empty()) throw std::logic_error("it starts no trial");
  if (search.reason.empty() && !simulation.deadline) throw std::logic_error("it does not say why it is done");
  const auto has_score = [](const SimulatedTrial& trial) {
    return trial.dropped != Dropped::Cause::failed && !trial.best.empty();
  };
  if (simulation.failure_chance == 0 && std::ranges::none_of(search.trials, has_score)) {
    throw std::logic_error("no trial can win");
  }
}

}  // namespace

std::vector<std::string> check_search_contract(const ClassFactory& factory, const ClassSpec& spec,
                                               const ContractOptions& options) {
  const Value::List sections =
      options.spaces.empty() ? parse_yaml(kSpaces, "contract").as_list() : options.spaces;
  std::vector<std::string> breaches;
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const ParameterSpace space(sections[index]);
    for (const auto& [name, simulation] : scenarios(options)) {
      try {
        check_outcome(simulate_search(factory, spec, space, simulation), simulation);
      } catch (const std::exception& error) {
        breaches.push_back(fmt::format("space {}, {}: {}", index, name, error.what()));
      }
    }
  }
  return breaches;
}

}  // namespace vega
