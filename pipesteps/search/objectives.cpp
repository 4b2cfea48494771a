#include "pipesteps/search/objectives.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace vega::steps {
namespace {

/// For a metric that the trainer cannot vouch for.
bool sounds_like_a_gain(std::string name) {
  constexpr std::array kLosses = {"loss", "err",     "mse",  "mae",   "perplexity", "regret",
                                  "cost", "latency", "time", "flops", "params"};
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::none_of(kLosses,
                              [&](const char* word) { return name.find(word) != std::string::npos; });
}

Objective look_up(const Value& name, const std::vector<Objective>& known, bool any_name) {
  const auto found = std::ranges::find(known, name.as_string(), &Objective::name);
  if (found != known.end()) return *found;
  if (any_name) return {name.as_string(), sounds_like_a_gain(name.as_string())};
  std::vector<std::string> names;
  std::ranges::transform(known, std::back_inserter(names), &Objective::name);
  throw InputError(name.origin(), "no trial reports '{}'{}", name, suggest(name.as_string(), names));
}

}  // namespace

std::vector<Objective> read_objectives(const Value& keys, const Setup& example) {
  const TrainerTraits traits = example.trainer().traits();
  const bool has_model = example.context().graph != nullptr;
  if (has_model && traits.metrics.empty()) {
    throw InputError(example.recipe().trainer.origin(),
                     "a search needs validation scores, and this trainer yields none");
  }
  if (keys.is_null())
    return {traits.metrics.empty() ? Objective{"accuracy"} : traits.best_by.value_or(traits.metrics.front())};

  std::vector<Objective> known = traits.metrics;
  if (has_model) known.insert(known.end(), {{"flops", false}, {"params", false}, {"latency", false}});
  std::vector<Objective> objectives;
  if (keys.is_map()) {
    for (const auto& [name, direction] : keys.as_map()) {
      if (direction != Value("MAX") && direction != Value("MIN"))
        throw InputError(direction.origin(), "expected MAX or MIN, got {}", direction);
      objectives.push_back(
          {look_up(Value(name).set_origin(direction.origin()), known, traits.metrics.empty()).name,
           direction == Value("MAX")});
    }
  } else {
    for (const Value& name : Codec<std::vector<Value>>::read(keys)) {
      if (std::ranges::count(objectives, name.as_string(), &Objective::name) > 0)
        throw InputError(name.origin(), "'{}' is listed twice", name);
      objectives.push_back(look_up(name, known, traits.metrics.empty()));
    }
  }
  if (objectives.empty()) throw InputError(keys.origin(), "no objective is listed");
  return objectives;
}

}  // namespace vega::steps
