#pragma once

// What losses and metrics ask of a batch's targets.

#include <algorithm>
#include <cmath>

#include "vega/error.hpp"
#include "vega/loss.hpp"

namespace vega::scoring {

inline void require_task(const ScoringContext& context, Task task) {
  if (context.signature.task == task) return;
  throw ParameterError("", "it is for {}",
                       task == Task::classification ? "classification, but the dataset's targets are numbers"
                                                    : "regression, but the dataset's targets are classes");
}

/// Whether a classifier's outputs have yet to pass a softmax.
inline bool gives_logits(const ScoringContext& context) {
  const Graph* graph = context.graph;
  return context.signature.task == Task::classification &&
         (graph == nullptr || !std::holds_alternative<op::Softmax>(graph->node(graph->outputs()[0]).op));
}

inline double log_sum_exp(std::span<const float> logits) {
  const double largest = std::ranges::max(logits);
  double powers = 0;
  for (const float logit : logits) powers += std::exp(logit - largest);
  return largest + std::log(powers);
}

inline std::int64_t checked_class(std::int64_t label, std::int64_t width) {
  if (label >= 0 && label < width) return label;
  throw InputError(fmt::format("a sample has the class {}, but the model has {} outputs", label, width));
}

/// The wanted value of one output: a regression's target, or 1 for a sample's class and 0 for the others.
inline float target_value(const Batch& batch, std::int64_t sample, std::int64_t column, std::int64_t width) {
  if (batch.targets.dtype == DType::f32) return batch.targets.as<float>()[(sample * width) + column];
  return checked_class(batch.targets.as<std::int64_t>()[sample], width) == column ? 1 : 0;
}

}  // namespace vega::scoring
