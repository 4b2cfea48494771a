#include "plugins/trainer/learner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "vega/log.hpp"

namespace vega::training {
namespace {

/// Of a flat array, whose size is a multiple of the lanes.
double norm(std::span<const float> values) {
  std::array<double, 16> lanes{};
  for (std::size_t i = 0; i < values.size(); i += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      lanes[lane] += double{values[i + lane]} * values[i + lane];
    }
  }
  return std::sqrt(std::reduce(lanes.begin(), lanes.end()));
}

PlanOptions plan_options(const Regimen& regimen, const Engine& engine, const Resources& resources) {
  if (regimen.params.use_amp && !engine.has_mixed_precision()) {
    log::warn_once({.key = "trainer.use_amp"}, "this engine computes in float32 alone");
  }
  const DataSource& data = *regimen.context.data;
  return {.batch_size = std::min(data.batch_size(Split::train), data.size(Split::train)),
          .threads = resources.threads,
          .device = resources.device,
          .mixed_precision = regimen.params.use_amp && engine.has_mixed_precision()};
}

std::unique_ptr<Plan> compile(const Regimen& regimen, const Engine& engine, const PlanOptions& options) {
  const Graph& graph = regimen.members ? *regimen.members : *regimen.context.graph;
  if (regimen.frozen.empty()) return engine.compile(graph, options);
  return std::make_unique<FrozenPlan>(graph, regimen.frozen, engine, options);
}

}  // namespace

std::span<const std::span<float>> Learner::OutputGradients::fit(const Plan::Outputs& outputs) {
  if (!values_.empty() && values_[0].size() == outputs[0].size()) return writable_;
  values_.clear();
  for (const std::span<const float> output : outputs) values_.emplace_back(output.size());
  writable_.assign(values_.begin(), values_.end());
  read_only_.assign(values_.begin(), values_.end());
  return writable_;
}

Learner::Learner(const Regimen& regimen, const Engine& engine, const Resources& resources)
    : regimen_(regimen),
      ranks_(*resources.ranks),
      layout_(required_graph(regimen.context)),
      plan_(compile(regimen, engine, plan_options(regimen, engine, resources))),
      frozen_(dynamic_cast<FrozenPlan*>(plan_.get())),
      device_(plan_->device()),
      optimizer_(regimen.optimizer),
      slots_(optimizer_->slots()) {
  if (ranks_.size() > 1) plan_->on_gradients_final = [this](std::size_t offset) { share_gradients(offset); };
  if (!regimen.teacher) return;
  teacher_.emplace(regimen.params.teacher, *regimen.teacher, regimen.scoring.signature.task, engine,
                   plan_options(regimen, engine, resources));
}

void Learner::retune(const Value& params) {
  std::shared_ptr<const Optimizer> retuned = regimen_.make_optimizer(params);
  if (!std::ranges::equal(retuned->slots(), slots_, {}, &Optimizer::Slot::name, &Optimizer::Slot::name)) {
    throw InputError(fmt::format("{} cannot change to {} in training: it would need other state",
                                 regimen_.optimizer_name, params));
  }
  optimizer_ = std::move(retuned);
}

void Learner::load(Checkpoint checkpoint) {
  const std::size_t size = layout_.parameter_size();
  if (regimen_.averages()) average_.emplace(layout_, checkpoint.weights, ranks_);
  if (ranks_.rank() == 0) {
    if (!checkpoint.unaveraged.empty()) checkpoint.weights = std::move(checkpoint.unaveraged);
    layout_.pack(checkpoint.weights, *plan_);
    checkpoint.weights.clear();
  }
  const bool continues = checkpoint.suits(regimen_.optimizer_name, slots_);
  steps_ = continues ? checkpoint.optimizer_steps : 0;
  host_state_.reserve(slots_.size() * size);
  for (const Optimizer::Slot& slot : slots_) {
    if (continues) {
      const std::span<const float> saved = checkpoint.optimizer_state[slot.name].as<float>();
      host_state_.insert(host_state_.end(), saved.begin(), saved.end());
    } else {
      host_state_.insert(host_state_.end(), size, slot.initial);
    }
  }
  for (const std::span<float> values : {plan_->parameters(), plan_->statistics(), std::span(host_state_)}) {
    if (!values.empty()) ranks_.broadcast(std::as_writable_bytes(values));
  }
  ranks_.broadcast(std::as_writable_bytes(std::span(&steps_, 1)));
  // A rank whose first batch is empty runs no pass, and must know the frozen weights all the same.
  if (frozen_ != nullptr) frozen_->prepare_inference();

  if (device_ == nullptr) return;
  const std::vector<float> state = std::move(host_state_);
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    device_state_.push_back(device_->parameters()->copy());
    device_state_.back()->upload(std::span(state).subspan(slot * size, size));
  }
}

Checkpoint Learner::save() const {
  Checkpoint checkpoint{
      .weights = layout_.unpack(*plan_), .optimizer = regimen_.optimizer_name, .optimizer_steps = steps_};
  if (average_) checkpoint.unaveraged = std::exchange(checkpoint.weights, average_->weights());
  const auto size = static_cast<std::int64_t>(layout_.parameter_size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    Tensor& saved = checkpoint.optimizer_state[slots_[slot].name] = Tensor(DType::f32, {size});
    if (device_ != nullptr) {
      device_state_[slot]->download(saved.as<float>());
    } else {
      std::copy_n(host_state_.data() + (slot * size), size, saved.as<float>().data());
    }
  }
  return checkpoint;
}

LossSum Learner::backpropagate(const Batch& given, const Rng& dropout_rng, const Rng& mixup_rng) {
  if (given.size == 0) {
    std::ranges::fill(plan_->gradients(), 0.0F);
    return {};
  }
  if (regimen_.params.mixup) mixup_.blend(given, mixup_rng);
  const Batch& shown = regimen_.params.mixup ? mixup_.batch() : given;
  const Plan::Outputs& outputs = plan_->forward(shown, dropout_rng);
  const auto gradients = gradients_.fit(outputs);
  LossSum sum = regimen_.loss->evaluate(outputs, given, gradients);
  if (regimen_.params.mixup) {
    // The partners are the same samples in another order, so their count is the same.
    const auto others = partner_gradients_.fit(outputs);
    const float ratio = mixup_.ratio();
    sum.total = (ratio * sum.total) +
                ((1 - ratio) * regimen_.loss->evaluate(outputs, mixup_.partners(), others).total);
    for (std::size_t i = 0; i < gradients.size(); ++i) mix(gradients[i], others[i], ratio, gradients[i]);
  }
  if (teacher_) teacher_->blend(shown, outputs[0], sum, gradients);
  plan_->backward(gradients_.read_only());
  samples_ += given.size;
  return sum;
}

/// Buckets lie at fixed places, since a rank with an empty batch must make the same calls as the others.
void Learner::share_gradients(std::size_t offset) {
  constexpr std::size_t kBucket = std::size_t{128} << 10U;
  const std::span<float> gradients = plan_->gradients();
  while (unshared_ > 0) {
    const std::size_t size = std::min(kBucket, unshared_);
    if (unshared_ - size < offset) break;
    unshared_ -= size;
    ranks_.begin_sum(gradients.subspan(unshared_, size));
  }
  ranks_.advance_sums();
}

double Learner::step(const Batch& batch, const Rates& rates, const Rng& dropout_rng, const Rng& mixup_rng) {
  unshared_ = layout_.parameter_size();
  LossSum sum = backpropagate(batch, dropout_rng, mixup_rng);
  if (ranks_.size() > 1) {
    share_gradients(0);
    ranks_.finish_sums();
    std::array both{sum.total, sum.count};
    ranks_.sum(both);
    sum = {both[0], both[1]};
  }
  // Every sample was of a class that does not count.
  if (sum.count == 0) return 0;
  const double scale = regimen_.loss->averages() ? 1 / sum.count : 1;
  if (std::isfinite(sum.total)) apply(rates, scale);
  return sum.total * scale;
}

void Learner::apply(const Rates& rates, double gradient_scale) {
  if (const auto& limit = regimen_.params.grad_clip) {
    // The same guard against zero as in PyTorch's clip_grad_norm_.
    constexpr double kTiny = 1e-6;
    const double length = device_ != nullptr ? device_->gradients()->norm() : norm(plan_->gradients());
    gradient_scale *= std::min(*limit / ((length * gradient_scale) + kTiny), 1.0);
  }
  const Update update{rates.learning_rate, rates.momentum, ++steps_, gradient_scale};
  if (device_ != nullptr) {
    optimizer_->apply_on_device(update, device_->parameters(), device_->gradients(), device_state_);
  } else {
    optimizer_->apply(update, plan_->parameters(), plan_->gradients(), host_state_);
  }
  if (frozen_ != nullptr) frozen_->hold_still();
}

void Learner::keep_average(const Progress& progress) {
  if (!average_ || !WeightAverage::is_due(progress)) return;
  level_statistics();
  average_->add(*plan_, progress);
}

void Learner::level_statistics() {
  if (ranks_.size() == 1 || layout_.statistic_size() == 0) return;
  const std::span<float> statistics = plan_->statistics();
  std::vector<double> sums(statistics.size() + 1, std::exchange(samples_, 0));
  for (std::size_t i = 0; i < statistics.size(); ++i) sums[i] *= statistics[i];
  ranks_.sum(sums);
  for (std::size_t i = 0; sums.back() > 0 && i < statistics.size(); ++i)
    statistics[i] = sums[i] / sums.back();
}

bool Learner::is_finite() const { return all_finite(plan_->statistics()) && all_finite(plan_->parameters()); }

}  // namespace vega::training
