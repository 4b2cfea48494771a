#include "pipesteps/support/seen_samples.hpp"

#include "vega/log.hpp"

namespace vega::steps {
namespace {

std::int64_t training_size(const StepContext& step, const Value& dataset, DataOptions options = {}) {
  options.seed = step.settings.seed;
  options.cache = step.checking ? "" : step.task.cache();
  return DataSource(step.factory, dataset, options).size(Split::train);
}

bool searches(const StepContext& step, const std::string& name) {
  return ClassSpec::flat(step.config[name]["pipe_step"]).type == Value("SearchPipeStep");
}

}  // namespace

Value with_all_samples(Value dataset) {
  for (const char* split : {"train", "val", "test"})
    dataset.erase_path(fmt::format("{}.train_portion", split));
  return dataset.set_path("common.train_portion", 1);
}

Value after_refit(const StepContext& step, const Value& dataset) {
  const Value all = with_all_samples(dataset);
  return training_size(step, dataset) < training_size(step, all) ? all : dataset;
}

// Draws are nested, so of the same data a step holds out seen samples exactly if it trains on fewer.
void warn_of_seen_samples(const StepContext& step, const Value& dataset, const Value& dataset_before) {
  if (!dataset.is_map() || !dataset_before.is_map()) return;
  for (const char* key : {"type", "common.data_path", "train.data_path", "common.limit", "train.limit"}) {
    if (dataset.at_path(key) != dataset_before.at_path(key)) return;
  }
  const std::string& before = step.earlier.back().step;
  const std::int64_t size =
      training_size(step, dataset, {.in_search = searches(step, step.name), .trained_before = true});
  const std::int64_t seen = training_size(step, dataset_before, {.in_search = searches(step, before)}) - size;
  if (seen <= 0 || size == training_size(step, with_all_samples(dataset))) return;
  log::warn_once(
      dataset.origin(),
      fmt::format("'{}' validates on {} samples that '{}' has trained on, so its scores will be too good; "
                  "give both the same train_portion",
                  step.name, seen, before));
}

}  // namespace vega::steps
