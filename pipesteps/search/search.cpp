#include "pipesteps/search/search.hpp"

#include <algorithm>

#include "pipesteps/search/objectives.hpp"
#include "pipesteps/support/pruning_search.hpp"

namespace vega::steps {
namespace {

Value or_step(const StepContext& step, const char* section) {
  return step.section(section).is_null() ? Value().set_origin(step.config[step.name].origin())
                                         : step.section(section);
}

/// What decides the shapes of the weights before `_arch_params` cut them.
Value structure_of(const Recipe& recipe) {
  return Value::List{
      recipe.description.is_map() ? Value(recipe.description).erase("_arch_params") : recipe.description,
      recipe.dataset["type"]};
}

ParameterSpace make_space(const ClassFactory& factory, const Value& section, const Recipe& recipe) {
  const ClassSpec spec = ClassSpec::flat(section, "SearchSpace");
  std::optional<Setup> unsearched;
  try {
    unsearched.emplace(factory, recipe);
  } catch (const InputError&) {
    // A listed space may supply what is missing here; one that is made from the model cannot.
    if (!spec.params.contains("hyperparameters")) throw;
  }
  const Graph* graph = unsearched ? unsearched->context().graph : nullptr;
  return factory.create<SearchSpace>(spec, {factory, graph})->parameters();
}

}  // namespace

Search::Search(const StepContext& step, Input input)
    : step_(step),
      input_(std::move(input)),
      quota_(step.settings.quota),
      spec_(ClassSpec::flat(or_step(step, "search_algorithm"), "Auto")) {
  input_.recipe.in_search = true;
  const Value section = adapt_pruning_search(step_, input_, spec_);
  space_ = make_space(step.factory, section, input_.recipe);
  rivals_ = find_rivals();
  start_algorithm();
}

Rivals Search::find_rivals() const {
  Rivals rivals;
  for (const Candidate& probe : space_.probes()) {
    for (const auto& [key, value] : probe.as_map()) {
      if (key == "trainer.epochs") {
        throw InputError(value.origin(), "the search algorithm decides the epochs; set policy.max_epochs");
      }
      if (key.ends_with(".type") && value.is_string()) rivals[key].push_back(value.as_string());
    }
  }
  for (auto& [key, names] : rivals) {
    if (const Value configured = setting_of(input_.recipe, key); configured.is_string())
      names.push_back(configured.as_string());
  }
  return rivals;
}

void Search::start_algorithm() {
  const Value objective_keys = spec_.params["objective_keys"];
  spec_.params.erase("objective_keys");
  // The algorithm needs the trainer's traits, and may be needed to make a model of a sample; so the trainer
  // is asked about a sample's other keys alone, where the step's own model can be built.
  std::optional<Setup> example;
  std::exception_ptr first_error;
  for (const Candidate& probe : space_.probes()) {
    Value without_network = probe;
    for (const std::string& key : probe.keys()) {
      if (key.starts_with("network.")) without_network.erase(key);
    }
    for (const Value& settings : {probe, without_network}) {
      try {
        if (!example) example.emplace(step_.factory, lay_over(settings));
      } catch (const InputError&) {
        if (!first_error) first_error = std::current_exception();
      }
    }
  }
  if (!example) std::rethrow_exception(first_error);
  objectives_ = read_objectives(
      objective_keys.is_null() ? Value().set_origin(spec_.type.origin()) : objective_keys, *example);

  Candidate configured = Value::Map{};
  for (const std::string& key : space_.keys()) {
    if (Value value = setting_of(input_.recipe, key); !value.is_null()) configured.set(key, std::move(value));
  }
  const TrainerTraits traits = example->trainer().traits();
  // Without training, a trial's one epoch only validates.
  const bool trains = input_.recipe.trainer["with_train"] != Value(false);
  problem_.emplace(SearchProblem{.factory = step_.factory,
                                 .space = space_,
                                 .objectives = objectives_.size(),
                                 .epochs = trains ? traits.epochs : 1,
                                 .workers = step_.settings.workers,
                                 .configured = configured,
                                 .time_limited = step_.settings.time_limit.has_value(),
                                 .can_pause = traits.can_pause});
  if (example->context().graph != nullptr)
    problem_->cost = [this](const Candidate& sample) { return cost(sample); };
  algorithm_ = make_search_algorithm(spec_, *problem_);
  if (algorithm_->plan().max_epochs < 1)
    throw InputError(or_step(step_, "trainer").origin(), "a search needs at least one epoch");
}

bool Search::uses_trainer_epochs() const {
  SearchProblem longer = *problem_;
  longer.epochs = (2 * longer.epochs) + 1;
  try {
    return make_search_algorithm(spec_, longer)->plan().max_epochs != algorithm_->plan().max_epochs;
  } catch (const InputError&) {
    return true;
  }
}

Recipe Search::lay_over(const Value& settings) const {
  Recipe recipe = with_settings(input_.recipe, settings, step_.factory, &rivals_);
  const bool own_weights = input_.origin_step == step_.name;
  if (!recipe.weights.empty() && !own_weights && structure_of(recipe) != structure_of(input_.recipe))
    recipe.forget_weights();
  return recipe;
}

Recipe Search::recipe(std::optional<TrialId> trial, const Candidate& sample) const {
  return lay_over(algorithm_->settings(trial, sample));
}

double Search::cost(const Candidate& sample) const {
  try {
    return std::max(1.0, Setup(step_.factory, recipe(std::nullopt, sample)).costs().at("flops") * 1e9);
  } catch (const InputError&) {
    return 1;  // It will fail or be rejected before it costs anything.
  }
}

void Search::for_each_probe(const std::function<void(const Setup&)>& visit) const {
  const std::vector<Candidate> probes = space_.probes();
  std::size_t invalid = 0;
  for (const Candidate& probe : probes) {
    try {
      visit(Setup(step_.factory, recipe(std::nullopt, probe)));
    } catch (const InputError&) {
      if (!quota_.rejects_invalid() || ++invalid == probes.size()) throw;
    }
  }
}

}  // namespace vega::steps
