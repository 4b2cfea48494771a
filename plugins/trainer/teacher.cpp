#include "plugins/trainer/teacher.hpp"

#include <algorithm>
#include <cmath>

#include "vega/model.hpp"

namespace vega::training {
namespace {

double log_sum_exp(std::span<const float> logits, double temperature) {
  const double top = std::ranges::max(logits) / temperature;
  double sum = 0;
  for (const float logit : logits) sum += std::exp((logit / temperature) - top);
  return top + std::log(sum);
}

}  // namespace

void TeacherParams::describe(Schema& s) {
  s.field("teacher.model_desc", description, "A trained model to distil from, with the same outputs.")
      .holds("network");
  s.field("teacher.weights", weights, "The teacher's safetensors file.");
  s.field("teacher.share", share, "The part of the loss that is measured against the teacher.")
      .at_least(0)
      .at_most(1);
  s.field("teacher.temperature", temperature, "Softens both models' class probabilities.").above(0);
}

Teacher::Teacher(const TeacherParams& params, const Graph& graph, Task task, const Engine& engine,
                 PlanOptions options)
    : params_(params), task_(task) {
  options.training = false;
  plan_ = engine.load(graph, select_weights(graph, read_safetensors(params.weights).tensors, params.weights),
                      options);
}

/// Times the temperature's square, so that the gradient keeps its size at any temperature.
double Teacher::divergence(std::span<const float> student, std::span<const float> teacher) {
  const double heat = params_.temperature;
  const double student_total = log_sum_exp(student, heat);
  const double teacher_total = log_sum_exp(teacher, heat);
  double sum = 0;
  for (std::size_t i = 0; i < student.size(); ++i) {
    const double learnt = (student[i] / heat) - student_total;
    const double taught = (teacher[i] / heat) - teacher_total;
    sum += std::exp(taught) * (taught - learnt);
    slope_[i] = heat * (std::exp(learnt) - std::exp(taught));
  }
  return heat * heat * sum;
}

double Teacher::squared_error(std::span<const float> student, std::span<const float> teacher) {
  const auto width = static_cast<double>(student.size());
  double sum = 0;
  for (std::size_t i = 0; i < student.size(); ++i) {
    const double error = student[i] - teacher[i];
    sum += error * error / width;
    slope_[i] = 2 * error / width;
  }
  return sum;
}

void Teacher::blend(const Batch& batch, std::span<const float> student, LossSum& loss,
                    std::span<const std::span<float>> gradients) {
  const std::span<const float> taught = plan_->infer(batch)[0];
  const auto kept = static_cast<float>(1 - params_.share);
  loss.total *= kept;
  for (const std::span<float> gradient : gradients) {
    for (float& value : gradient) value *= kept;
  }
  // The total will be divided by its count, and this part is to be a mean over samples.
  const double weight = params_.share * loss.count / static_cast<double>(batch.size);
  const std::size_t width = student.size() / batch.size;
  slope_.resize(width);
  for (std::size_t at = 0; at < student.size(); at += width) {
    const auto measure = task_ == Task::classification ? &Teacher::divergence : &Teacher::squared_error;
    loss.total += weight * (this->*measure)(student.subspan(at, width), taught.subspan(at, width));
    for (std::size_t i = 0; i < width; ++i) gradients[0][at + i] += static_cast<float>(weight * slope_[i]);
  }
}

}  // namespace vega::training
