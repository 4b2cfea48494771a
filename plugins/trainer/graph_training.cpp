#include "plugins/trainer/graph_training.hpp"

#include <algorithm>
#include <cmath>

#include "vega/log.hpp"
#include "vega/model.hpp"

namespace vega::training {
namespace {

/// Gives every rank the value of rank 0.
Value broadcast(const Value& value, Collective& ranks) {
  if (ranks.size() == 1) return value;
  std::string text = to_json(value);
  std::uint64_t size = text.size();
  ranks.broadcast(std::as_writable_bytes(std::span(&size, 1)));
  text.resize(size);
  ranks.broadcast(std::as_writable_bytes(std::span(text)));
  return parse_json(text);
}

/// What a trial starts from.
Checkpoint starting_point(const Regimen& regimen, Trial& trial, int fold) {
  const Graph& graph = *regimen.context.graph;
  if (!trial.checkpoint.empty()) {
    Checkpoint checkpoint = read_checkpoint(trial.checkpoint, &graph, fold);
    checkpoint.epoch = trial.epoch;
    return checkpoint;
  }
  if (!regimen.first_checkpoint.empty()) return read_checkpoint(regimen.first_checkpoint, &graph);
  Checkpoint fresh;
  if (regimen.params.load_weights_file) fresh.weights = std::move(trial.weights);
  fresh.weights.merge(initial_weights(graph, trial.trial_rng.derive("weights")));
  return fresh;
}

}  // namespace

GraphTraining::GraphTraining(const Regimen& regimen, Trial trial, const Resources& resources, int fold)
    : regimen_(regimen),
      data_(*regimen.context.data),
      trial_(std::move(trial)),
      resources_(resources),
      engine_(make_engine(regimen.context.factory, regimen.params.engine, resources)),
      learner_(regimen, *engine_, resources),
      callbacks_(regimen.make_callbacks()),
      training_feed_(data_, Split::train, learner_.plan(), regimen.reads_inputs() || !callbacks_.empty()),
      state_{trial_,
             *regimen.context.graph,
             learner_.plan(),
             *resources.ranks,
             regimen.params.all_configs,
             [this](const Value& params) { learner_.retune(params); }},
      bookmark_(trial_.folder / fmt::format("midway_{}", fold), *regimen.context.graph,
                regimen.params.checkpoint_interval, Value::List{trial_.horizon, resources.ranks->size()}) {
  trial_.step_rng = trial_.step_rng.derive(regimen.params.seed);
  trial_.trial_rng = trial_.trial_rng.derive(regimen.params.seed);
  restore(fold);
  state_.progress = {.epoch = epoch_, .horizon = std::max(trial_.horizon, 1)};
  notify(&Callback::init_trainer);
}

void GraphTraining::restore(int fold) {
  // Only rank 0 is sure to see the files.
  Checkpoint start = state_.ranks.rank() == 0 ? starting_point(regimen_, trial_, fold) : Checkpoint();
  trial_.weights.clear();
  if (state_.ranks.rank() == 0 && !trial_.folder.empty()) place_ = bookmark_.recall(start);
  state_.ranks.broadcast(std::as_writable_bytes(std::span(&place_, 1)));
  const Value shared = broadcast(Value::List{start.epoch, start.callbacks}, state_.ranks);
  learner_.load(std::move(start));
  epoch_ = static_cast<int>(shared.as_list()[0].as_int());
  const Value::List& saved = shared.as_list()[1].as_list();
  if (saved.size() != callbacks_.size()) return;
  for (std::size_t i = 0; i < saved.size(); ++i) {
    if (!saved[i].is_null()) callbacks_[i]->restore(saved[i]);
  }
}

void GraphTraining::notify(void (Callback::*hook)(TrainingState&)) {
  for (const auto& callback : callbacks_) ((*callback).*hook)(state_);
}

StreamOptions GraphTraining::stream_options(const Rng& rng) const {
  return {rng, state_.ranks.rank(), state_.ranks.size(), resources_.threads};
}

Rng GraphTraining::order_rng() const { return trial_.step_rng.derive("train").derive(epoch_); }

bool GraphTraining::can_share_batches_with(const GraphTraining& other) const {
  return !regimen_.group_key.empty() && regimen_.group_key == other.regimen_.group_key &&
         order_rng().next() == other.order_rng().next() && state_.ranks.size() == 1 &&
         !training_feed_.keeps_samples() && place_.batches == 0;
}

std::unique_ptr<BatchStream> GraphTraining::training_batches() {
  return training_feed_.pass(stream_options(order_rng()));
}

void GraphTraining::train_epoch(int target) {
  const std::unique_ptr<BatchStream> stream = training_batches();
  for (std::int64_t done = 0; done < place_.batches; ++done) stream->next();
  for (std::int64_t left = begin_epoch(target, *stream); left > 0; --left) train_on(*stream->next());
}

EpochResult GraphTraining::advance(int target) {
  train_epoch(target);
  return end_epoch(target);
}

std::int64_t GraphTraining::begin_epoch(int target, const BatchStream& stream) {
  if (epoch_ >= target) {
    throw InputError(
        fmt::format("the trial has had {} epochs already, so it cannot stop at {}", epoch_, target));
  }
  const std::int64_t batches =
      std::min(stream.batch_count(), regimen_.params.max_train_steps.value_or(stream.batch_count()));
  const Bookmark::Place place = std::exchange(place_, {});
  state_.progress = {epoch_, place.batches, std::max<std::int64_t>(batches, 1), state_.progress.horizon};
  state_.scores.clear();
  dropout_rng_ = trial_.trial_rng.derive("dropout").derive(epoch_).derive(state_.ranks.rank());
  mixup_rng_ = trial_.step_rng.derive("mixup").derive(epoch_);
  loss_total_ = place.loss;
  if (epoch_ == 0 && place.batches == 0) notify(&Callback::before_train);
  notify(&Callback::before_epoch);
  return regimen_.params.with_train ? batches - place.batches : 0;
}

void GraphTraining::train_on(Batch& batch) {
  const std::int64_t index = state_.progress.batch;
  state_.batch = &batch;
  notify(&Callback::before_train_step);
  const Rates rates = regimen_.scheduler->rates(learner_.base_rate(), state_.progress);
  const double loss = learner_.step(batch, rates, dropout_rng_.derive(index), mixup_rng_.derive(index));
  if (!std::isfinite(loss)) {
    throw std::runtime_error(
        fmt::format("training diverged: the loss is {} at batch {} of epoch {}, with a learning rate of {:g}",
                    std::abs(loss), index + 1, epoch_ + 1, rates.learning_rate));
  }
  loss_total_ += loss;
  last_rate_ = rates.learning_rate;
  if (!callbacks_.empty()) {
    state_.logs["loss"] = loss;
    state_.logs["lr"] = rates.learning_rate;
    notify(&Callback::after_train_step);
  }
  state_.batch = nullptr;
  ++state_.progress.batch;
  learner_.keep_average(state_.progress);
  if (state_.progress.batch % Bookmark::kBatchesApart == 0) mark_place();
}

void GraphTraining::mark_place() {
  if (state_.progress.batch == state_.progress.batches_per_epoch) return;
  // Whether or not one is due, so that the clock changes no result.
  learner_.level_statistics();
  if (state_.ranks.rank() == 0 && bookmark_.due())
    bookmark_.put(checkpoint(), {state_.progress.batch, loss_total_});
}

EpochResult GraphTraining::end_epoch(int target) {
  EpochResult result = close_epoch(target);
  if (state_.ranks.rank() != 0) return result;
  Checkpoint saved = checkpoint();
  result.checkpoint = write_checkpoint(trial_.folder, state_.graph, {&saved, 1});
  return result;
}

Checkpoint GraphTraining::checkpoint() const {
  Checkpoint saved = learner_.save();
  saved.epoch = epoch_;
  for (const auto& callback : callbacks_) saved.callbacks.push_back(callback->save());
  return saved;
}

EpochResult GraphTraining::close_epoch(int target) {
  learner_.level_statistics();
  if (!learner_.is_finite()) {
    throw std::runtime_error(
        fmt::format("training diverged: weights are not finite after epoch {}", epoch_ + 1));
  }
  const double loss = loss_total_ / state_.progress.batches_per_epoch;
  if (regimen_.validates() && (epoch_ + 1 == target || epoch_ % regimen_.params.valid_interval == 0))
    validate();
  notify(&Callback::after_epoch);
  if (++epoch_ == state_.progress.horizon) notify(&Callback::after_train);

  bookmark_.remove();
  EpochResult result{.epoch = epoch_, .metrics = state_.scores, .logs = {{"loss", loss}, {"lr", last_rate_}}};
  if (state_.ranks.rank() != 0) return result;
  std::string line = fmt::format("trial {}, epoch {}: loss {:.6g}", trial_.id, epoch_, loss);
  for (const auto& [name, score] : result.metrics) line += fmt::format(", {} {:.6g}", name, score);
  log::debug("{}", line);
  return result;
}

Plan& GraphTraining::validation_plan() {
  const auto largest = [&](Split split) { return std::min(data_.batch_size(split), data_.size(split)); };
  Plan& trained = learner_.plan();
  // A training plan for large batches would hold on to far more memory. Scores are always from float32.
  const bool suits = largest(Split::val) <= largest(Split::train) && !regimen_.params.use_amp;
  if (suits && !learner_.average()) return trained;
  if (!scoring_plan_) {
    scoring_plan_ =
        engine_->compile(state_.graph, {largest(Split::val), resources_.threads, false, resources_.device});
  }
  if (learner_.average()) {
    learner_.average()->copy_to(*scoring_plan_);
  } else {
    std::ranges::copy(trained.parameters(), scoring_plan_->parameters().begin());
    std::ranges::copy(trained.statistics(), scoring_plan_->statistics().begin());
  }
  return *scoring_plan_;
}

Metrics GraphTraining::validate() {
  if (!regimen_.validates()) return {};
  notify(&Callback::before_valid);
  const Scorer::Hook hook = [&](Batch& batch, std::int64_t index, bool done) {
    state_.batch = &batch;
    state_.progress.batch = index;
    notify(done ? &Callback::after_valid_step : &Callback::before_valid_step);
    state_.batch = nullptr;
  };
  Plan& plan = validation_plan();
  plan.prepare_inference();
  if (!validation_feed_) validation_feed_.emplace(data_, Split::val, plan, !callbacks_.empty());
  const auto stream = validation_feed_->pass(stream_options(trial_.step_rng.derive("val")));
  state_.scores = regimen_.scorer.score(plan, *stream, state_.ranks, hook);
  if (regimen_.params.calc_latency)
    state_.scores["latency"] = measure_latency(plan, data_, Split::val, state_.ranks);
  notify(&Callback::after_valid);
  return state_.scores;
}

}  // namespace vega::training
