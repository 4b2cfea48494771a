// What holds for a plugin of any kind, and the kinds that are checked through a search or a run.

#include "vega/contract.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "contract/rig.hpp"
#include "vega/files.hpp"
#include "vega/observer.hpp"
#include "vega/search_contract.hpp"

namespace vega::contract {
namespace {

/// The kinds that are used without a config's naming them.
constexpr std::array<std::string_view, 7> kUnnamed = {
    "advisor", "finisher", "job", "observer", "sample_reader", "weight_names", "weights_reader"};

/// All that the steps hand on.
Value results_of(const std::filesystem::path& task) {
  Value results;
  for (const auto& [name, step] : TaskView::load(task).state.steps) {
    for (const auto& [id, trial] : step.trials)
      results.push_back(Value::List{name, trial.sample, trial.epoch});
    for (const Handover& model : step.models) {
      results.push_back(Value::List{name, model.id, model.description, model.hyperparameters});
      if (model.weights.extension() != ".safetensors") continue;
      for (const auto& [key, tensor] : read_safetensors(task / model.weights).tensors)
        results.push_back(
            checksum({reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size()}));
    }
  }
  return results;
}

/// Null for an event that ends no epoch.
Value trial_of_epoch(const Value& event) {
  return event["event"] == Value("epoch") ? Value::List{event["step"], event["trial"]} : Value();
}

/// An event past the middle that lies between two epochs of its own trial, or null.
Value event_amid_a_turn(const Value::List& events) {
  for (std::size_t i = events.size() / 2; i > 0 && i + 1 < events.size(); ++i) {
    const Value trial = trial_of_epoch(events[i]);
    if (!trial.is_null() && trial == trial_of_epoch(events[i - 1]) && trial == trial_of_epoch(events[i + 1]))
      return events[i];
  }
  return {};
}

void check_pipeline(Rig& rig) {
  PipelineOptions options = rig.options("whole");
  options.on_event = [&](const Value& event) { rig.events.push_back(event); };
  Pipeline whole(options);
  whole.run();
  rig.task = whole.task().root();

  options = rig.options("resumed");
  std::size_t events = 0;
  // A short training may be over before `should_stop` is asked again.
  options.on_event = [&, last = event_amid_a_turn(rig.events)](const Value& event) {
    ++events;
    if (!last.is_null() && trial_of_epoch(event) == trial_of_epoch(last) && event["epoch"] == last["epoch"])
      throw Interrupted();
  };
  options.should_stop = [&] { return 2 * events >= rig.events.size(); };
  try {
    Pipeline(options).run();
  } catch (const Interrupted&) {
    options.on_event = {};
    options.should_stop = {};
    options.resume = true;
    Pipeline(options).run();
  }
  expect(results_of(rig.task) == results_of(rig.folder / "resumed"),
         fmt::format("a run that was stopped and resumed has other results; both are in {}",
                     rig.folder.string()));
}

void check_search_algorithm(Rig& rig, const ClassInfo& info) {
  const std::vector<std::string> breaches = check_search_contract(rig.factory, rig.spec(info));
  expect(breaches.empty(), fmt::to_string(fmt::join(breaches, "\n  ")));
}

void check_search_space(Rig& rig, const ClassInfo& info) {
  const bool has_model = std::ranges::any_of(rig.config["pipeline"].as_list(), [&](const Value& step) {
    return !rig.config[step.as_string()].at_path("model.model_desc").is_null();
  });
  const auto draw = [&] {
    const ParameterSpace space =
        rig.factory
            .create<SearchSpace>(rig.spec(info), {rig.factory, has_model ? &rig.model().graph : nullptr})
            ->parameters();
    expect(!space.keys().empty(), "it has no hyperparameter");
    Rng rng(0);
    Value::List samples(100);
    std::ranges::generate(samples, [&] { return space.sample(rng); });
    return samples;
  };
  const Value::List samples = draw();
  expect(samples == draw(), "it makes another space each time");
}

void check_observer(Rig& rig, const ClassInfo& info) {
  if (rig.task.empty()) return;
  const auto observer = rig.factory.create<Observer>({info.name, {}});
  TaskView view{.root = rig.task, .live = true};
  for (const Value& event : rig.events) {
    view.apply(event);
    observer->see(event, view);
    if (!view.runs.empty()) observer->flush(view);
  }
  const std::filesystem::path file =
      rig.factory.create<Observer>({info.name, {}})->report(TaskView::load(rig.task));
  expect(file.empty() || std::filesystem::exists(file), "the report that it names does not exist");
}

std::vector<std::string> check_all(Rig& rig) {
  Checks checks = {{SearchAlgorithm::kKind, check_search_algorithm},
                   {SearchSpace::kKind, check_search_space},
                   {Observer::kKind, check_observer}};
  checks.merge(numeric_checks());
  checks.merge(input_checks());

  std::vector<std::string> breaches;
  const auto attempt = [&](const std::string& subject, const std::function<void()>& check) {
    try {
      check();
    } catch (const std::exception& error) {
      breaches.push_back(fmt::format("{}: {}", subject, error.what()));
    }
  };
  std::vector<const ClassInfo*> classes = rig.factory.classes();
  std::erase_if(classes, [&](const ClassInfo* info) { return info->library != rig.library; });
  expect(!classes.empty(), fmt::format("{} registers no class", rig.library.string()));
  attempt("the pipeline", [&] { check_pipeline(rig); });
  for (const ClassInfo* info : classes) {
    attempt(fmt::format("the {} {}", info->kind, info->name), [&] {
      if (checks.contains(info->kind)) checks.at(info->kind)(rig, *info);
      expect(std::ranges::count(kUnnamed, info->kind) > 0 || !rig.mention(*info).is_null(),
             "the config does not use it");
    });
  }
  return breaches;
}

}  // namespace
}  // namespace vega::contract

std::vector<std::string> vega::check_contract(const std::string& library, const std::string& config) {
  try {
    contract::Rig rig(library, config);
    return contract::check_all(rig);
  } catch (const std::exception& error) {
    return {error.what()};
  }
}
