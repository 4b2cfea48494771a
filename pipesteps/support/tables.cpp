#include "pipesteps/support/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "vega/csv.hpp"

namespace vega::steps {
namespace {

std::string cell(const Value& value) { return value.is_null() ? "" : csv_cell(format_as(value)); }

std::string line(const Value::List& values) {
  std::vector<std::string> cells(values.size());
  std::ranges::transform(values, cells.begin(), cell);
  return fmt::format("{}\n", fmt::join(cells, ","));
}

/// As Python's `ast.literal_eval` reads it.
std::string python_text(const Value& value) {
  if (value.is_null()) return "None";
  if (value.is_bool()) return value.as_bool() ? "True" : "False";
  if (!value.is_list() && !value.is_map()) return to_json(value);
  std::vector<std::string> parts;
  if (value.is_list()) {
    std::ranges::transform(value.as_list(), std::back_inserter(parts), python_text);
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  for (const auto& [key, item] : value.as_map())
    parts.push_back(fmt::format("{}: {}", to_json(key), python_text(item)));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

Metrics row_metrics(const StepState& step, const TrialRecord& trial) {
  Metrics metrics = step.performance(trial);
  if (step.searches)
    std::erase_if(metrics, [](const auto& entry) { return entry.first.starts_with("val_"); });
  return metrics;
}

}  // namespace

std::string trials_csv(const StepState& step) {
  std::set<std::string> names;
  const std::vector<std::string> keys = step.sample_keys();
  for (const auto& [id, trial] : step.trials) {
    for (const auto& [name, score] : row_metrics(step, trial)) names.insert(name);
  }
  Value::List header = {"trial", "status", "epochs", "seconds"};
  header.insert(header.end(), keys.begin(), keys.end());
  Value::List metric_columns;
  for (const std::string& name : names)
    metric_columns.emplace_back(std::ranges::count(header, Value(name)) > 0 ? "metric_" + name : name);
  header.insert(header.end() - std::ssize(keys), metric_columns.begin(), metric_columns.end());
  std::string text = line(header);
  for (const auto& [id, trial] : step.trials) {
    Value::List row = {id, trial.status_name(), trial.epoch - trial.inherited,
                       std::round(trial.seconds * 1e4) / 1e4};
    const Metrics metrics = row_metrics(step, trial);
    for (const std::string& name : names) row.push_back(metrics.contains(name) ? metrics.at(name) : Value());
    for (const std::string& key : keys) row.push_back(trial.sample[key]);
    text += line(row);
  }
  return text;
}

std::string output_csv(const StepState& step, const std::vector<Handover>& models) {
  std::string text = line({"worker_id", "performance", "desc"});
  for (const Handover& model : models) {
    text += line({model.id, python_text(to_value(step.performance(step.trials.at(model.id)))),
                  python_text(model.description)});
  }
  return text;
}

}  // namespace vega::steps
