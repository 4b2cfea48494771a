#include "pipesteps/support/turns.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "pipesteps/support/checkpoints.hpp"
#include "pipesteps/support/setup.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"

namespace vega::steps {
namespace {

namespace fs = std::filesystem;

/// Weights, gradients, optimizer state and a checkpoint's copy of them, and each layer's outputs.
std::int64_t bytes_to_train(const ModelContext& model) {
  constexpr std::int64_t kCopiesOfWeights = 8;
  if (model.graph == nullptr || model.data == nullptr) return 0;
  std::int64_t outputs = 0;
  for (const Node& node : model.graph->nodes()) outputs += element_count(node.shape);
  return std::int64_t{sizeof(float)} * ((kCopiesOfWeights * model.graph->parameter_count()) +
                                        (outputs * model.data->batch_size(Split::train)));
}

Value describe_checkpoint(const std::string& name, const EpochRecord& epoch) {
  return Value::Map{{"file", name}, {"epoch", epoch.epoch}, {"checksum", epoch.checksum}};
}

}  // namespace

JobRequest request_about(const StepContext& step, std::string type, TrialId trial, const Recipe& recipe,
                         const std::string& role) {
  return {.type = std::move(type),
          .input = Value::Map{{"recipe", recipe.to_value()}, {"cache", step.task.cache().string()}},
          .log = step.task.log(step.name, role, trial),
          .threads = step.settings.threads.value_or(step.settings.cores)};
}

Turns::Turns(const StepContext& step, StepRun& run, Options options)
    : step_(step), run_(run), options_(std::move(options)) {
  std::set<TrialId> seen;
  for (const TrialChange& change : std::views::reverse(run.state().history)) {
    const bool grants =
        change.kind == TrialChange::Kind::started || change.kind == TrialChange::Kind::promoted;
    if (grants && record(change.trial).status == TrialStatus::running && seen.insert(change.trial).second) {
      queue_.push_front(change.trial);
    }
  }
}

int Turns::free_slots() const {
  int free = std::max(1, options_.concurrency * run_.workers.ready_hosts() / step_.settings.hosts);
  for (const auto& [id, job] : jobs_) free -= job.slots;
  return free;
}

double Turns::seconds_on_worker(TrialId trial) const {
  for (const auto& [id, job] : jobs_) {
    if (std::ranges::count(job.trials, trial) > 0) return seconds_between(job.start, Clock::now());
  }
  return 0;
}

int Turns::threads_for(int slots) const {
  const Settings& settings = step_.settings;
  const int share = settings.cores * settings.hosts * slots / (options_.concurrency * options_.ranks);
  return settings.threads.value_or(std::clamp(share, 1, settings.cores));
}

std::optional<std::int64_t> Turns::memory_for_next() const {
  const TrialRecord& next = record(queue_.front());
  // Making a model's graph for each turn would slow a search of tiny ones.
  constexpr double kFewFlops = 1e-3;
  const bool tiny = !next.costs.contains("flops") || next.costs.at("flops") < kFewFlops;
  if (options_.concurrency == 1 || tiny) return 0;
  const std::int64_t need = options_.ranks * bytes_to_train(Setup(step_.factory, recipe(next)).context());
  std::int64_t free = step_.settings.memory * run_.workers.ready_hosts();
  for (const auto& [id, job] : jobs_) free -= job.memory;
  if (need <= free || jobs_.empty()) return need;
  log::warn_once({.key = step_.name}, "memory is short, so fewer trials run at once than there are workers");
  return std::nullopt;
}

Value Turns::describe_member(const TrialRecord& trial, int target) const {
  Value::List checkpoints;
  for (const EpochRecord& epoch : std::views::reverse(trial.epochs)) {
    const bool usable = epoch.epoch > 0 && epoch.epoch < target && !epoch.checkpoint.empty();
    if (usable && (checkpoints.size() < 2 || &epoch == &trial.epochs[trial.best])) {
      checkpoints.push_back(describe_checkpoint(epoch.checkpoint, epoch));
    }
  }
  if (trial.parent) {
    const EpochRecord& taken =
        *std::ranges::find(record(*trial.parent).epochs, trial.inherited, &EpochRecord::epoch);
    checkpoints.push_back(describe_checkpoint(inherited_name(taken), taken));
  }
  return Value::Map{{"trial", trial.id},
                    {"recipe", options_.recipe(trial).to_value()},
                    {"sample", trial.sample},
                    {"folder", step_.task.trial(step_.name, trial.id).string()},
                    {"horizon", trial.horizon},
                    {"epoch", trial.epoch},
                    {"inherited", trial.inherited},
                    {"checkpoints", checkpoints}};
}

JobRequest Turns::training(const std::vector<TrialId>& trials, int target, int slots) const {
  Value::List members;
  for (const TrialId trial : trials) members.push_back(describe_member(record(trial), target));
  return {.type = "Train",
          .input = Value::Map{{"step", step_.name},
                              {"cache", step_.task.cache().string()},
                              {"target", target},
                              {"members", members}},
          .log = step_.task.log(step_.name, "worker", trials.front()),
          .threads = threads_for(slots),
          .ranks = options_.ranks,
          .affinity = fmt::format("{} {}", step_.name, trials.front())};
}

std::vector<TrialId> Turns::take_group(bool more_follow) {
  const TrialRecord& leader = record(queue_.front());
  const auto key_of = [&](const TrialRecord& trial) {
    return options_.group_key && !mishaps_.contains(trial.id) ? options_.group_key(trial) : "";
  };
  // The last groups grow smaller, so that all workers end at about the same time.
  const int share = (queued() + options_.concurrency - 1) / options_.concurrency;
  const std::size_t size = more_follow ? kLargestGroup : std::min(share, kLargestGroup);
  const std::string key = key_of(leader);
  std::vector<TrialId> group;
  std::erase_if(queue_, [&](TrialId id) {
    const TrialRecord& trial = record(id);
    const bool joins =
        id == leader.id || (group.size() < size && !key.empty() && trial.epoch == leader.epoch &&
                            trial.granted == leader.granted && key_of(trial) == key);
    if (joins) group.push_back(id);
    return joins;
  });
  return group;
}

void Turns::launch(bool more_follow) {
  while (!queue_.empty() && free_slots() > 0) {
    const std::optional<std::int64_t> memory = memory_for_next();
    if (!memory) return;
    const Settings& settings = step_.settings;
    const bool widens = !more_follow && !settings.threads && settings.gpus == 0 && settings.hosts == 1;
    const int slots = widens ? std::max(1, free_slots() / queued()) : 1;
    const std::vector<TrialId> group = take_group(more_follow);
    const JobRequest job = training(group, record(group.front()).granted, slots);
    // The grants must be in the journal before any work rests on them.
    run_.journal.commit();
    const JobId id = run_.workers.submit(job);
    jobs_[id] = {group, record(group.front()).granted, slots, *memory * std::ssize(group), Clock::now()};
    Value turn = run_.event(
        "turn", {{"trials", Value::list_of(group)}, {"threads", job.threads}, {"ranks", job.ranks}});
    run_.journal.append(settings.hosts > 1 ? turn.set("host", run_.workers.host_of(id)) : turn);
  }
}

bool Turns::wait(Clock::time_point deadline) {
  const std::optional<JobEvent> event = run_.workers.wait(deadline);
  if (!event) return false;
  if (event->kind == JobEvent::Kind::message) {
    take_results(event->data);
  } else {
    take_end(*event);
  }
  return true;
}

/// A group's results are journaled as one, so that a resumed run finds its trials level with each other.
void Turns::take_results(const Value& results) {
  std::vector<const TrialRecord*> advanced;
  for (const Value& result : results.as_list()) {
    const TrialRecord& trial = record(result["trial"].as_int());
    if (trial.status != TrialStatus::running) continue;
    if (result.contains("warning")) {
      log::warn("{}", result["warning"]);
      continue;
    }
    if (result.contains("error")) {
      stage_drop(trial.id, TrialStatus::failed, result["error"].as_string());
      continue;
    }
    take_epoch(trial, result);
    const auto& epochs = trial.epochs;
    if (epochs.size() > 1 && epochs.back().checkpoint != epochs.end()[-2].checkpoint)
      advanced.push_back(&trial);
  }
  run_.journal.commit();
  for (const TrialRecord* trial : advanced) {
    const bool rests = trial->status != TrialStatus::running && run_.state().searches;
    thin_checkpoints(step_.task.trial(step_.name, trial->id), *trial,
                     rests ? Keep::best_and_last : Keep::best_and_last_two);
  }
}

void Turns::take_epoch(const TrialRecord& trial, const Value& result) {
  const auto epoch = static_cast<int>(result["epoch"].as_int());
  if (!trial.epochs.empty() && epoch <= trial.epoch) {
    // It is catching up from an older checkpoint.
    run_.journal.stage(
        run_.event("checkpoint", {{"trial", trial.id}, {"epoch", epoch}, {"checksum", result["checksum"]}}));
    return;
  }
  const EpochRecord scored{.metrics = to_metrics(result["metrics"])};
  if (run_.state().searches && (!scored.metrics.empty() || epoch >= trial.granted)) {
    for (const Objective& objective : run_.state().objectives) {
      if (trial.value(objective.name, scored)) continue;
      stage_drop(trial.id, TrialStatus::failed,
                 fmt::format("it reported no '{}'{}", objective.name,
                             suggest(objective.name, result["metrics"].keys())));
      return;
    }
  }
  mishaps_.erase(trial.id);
  run_.journal.stage(run_.event("epoch", result.as_map()));
  if (epoch >= trial.granted) run_.journal.stage(run_.event("pause", {{"trial", trial.id}}));
}

std::vector<TrialId> Turns::unfinished(const RunningJob& job) const {
  std::vector<TrialId> trials;
  for (const TrialId trial : job.trials) {
    // One that has paused may have been promoted since, into another turn.
    if (record(trial).status == TrialStatus::running && record(trial).granted == job.target)
      trials.push_back(trial);
  }
  return trials;
}

void Turns::take_end(const JobEvent& event) {
  const RunningJob job = std::move(jobs_.extract(event.job).mapped());
  const std::vector<TrialId> trials = unfinished(job);
  for (const TrialId trial : std::views::reverse(trials)) {
    const bool killed = event.kind == JobEvent::Kind::killed;
    if (event.kind == JobEvent::Kind::lost ||
        (++mishaps_[trial] < kMostKills && (killed || job.trials.size() > 1))) {
      log::warn("{}: trial {}: {}; it goes on from its last checkpoint", step_.name, trial, event.error);
      queue_.push_front(trial);
    } else {
      stage_drop(trial, TrialStatus::failed, event.error + (killed ? ", perhaps for want of memory" : ""));
    }
  }
  run_.journal.commit();
}

void Turns::stage_drop(TrialId trial, TrialStatus status, const std::string& cause) {
  const std::string name = TrialRecord{.status = status, .horizon = 1}.status_name();
  run_.journal.stage(run_.event("drop", {{"trial", trial}, {"status", name}, {"cause", cause}}));
  if (status != TrialStatus::failed) return;
  const auto job = std::ranges::find_if(
      jobs_, [&](const auto& entry) { return std::ranges::count(entry.second.trials, trial) > 0; });
  const fs::path file =
      step_.task.log(step_.name, "worker", job == jobs_.end() ? trial : job->second.trials.front());
  const std::string text = fmt::format("{}: trial {} failed: {}{}", step_.name, trial, cause,
                                       fs::exists(file) ? "; see " + file.string() : "");
  if (!step_.settings.skip_trainer_error) throw std::runtime_error(text);
  log::warn("{}", text);
}

void Turns::drop(TrialId trial, TrialStatus status, const std::string& cause) {
  std::erase(queue_, trial);
  for (const auto& [id, job] : jobs_) {
    const std::vector<TrialId> trials = unfinished(job);
    if (std::ranges::count(trials, trial) == 0) continue;
    std::ranges::remove_copy(trials, std::front_inserter(queue_), trial);
    run_.workers.cancel(id);
    jobs_.erase(JobId{id});
    break;
  }
  stage_drop(trial, status, cause);
}

void Turns::cancel_all(const std::string& cause) {
  for (const auto& [id, job] : std::exchange(jobs_, {})) {
    run_.workers.cancel(id);
    std::ranges::copy(unfinished(job), std::back_inserter(queue_));
  }
  for (const TrialId trial : std::exchange(queue_, {})) stage_drop(trial, TrialStatus::cancelled, cause);
  run_.journal.commit();
}

fs::path Turns::checkpoint(const TrialRecord& trial, const EpochRecord& epoch) {
  if (epoch.checkpoint.empty()) {
    throw std::runtime_error(fmt::format("{}: the trainer saved no checkpoint of trial {} at epoch {}",
                                         step_.name, trial.id, epoch.epoch));
  }
  fs::path file = step_.task.trial(step_.name, trial.id) / epoch.checkpoint;
  if (is_intact(file, epoch.checksum)) return file;
  log::warn("{} is {}; training that epoch again", file.string(), fs::exists(file) ? "damaged" : "gone");
  fs::remove(file);
  run_.workers.call(training({trial.id}, epoch.epoch, 1));
  if (!fs::exists(file)) throw std::runtime_error(fmt::format("cannot make {} again", file.string()));
  run_.journal.append(run_.event(
      "checkpoint",
      {{"trial", trial.id}, {"epoch", epoch.epoch}, {"checksum", checksum(MappedFile(file).text())}}));
  return file;
}

}  // namespace vega::steps
