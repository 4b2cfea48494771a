#include "pipesteps/search/search_run.hpp"

#include <algorithm>

#include "pipesteps/search/winners.hpp"
#include "pipesteps/support/checkpoints.hpp"
#include "pipesteps/support/publish.hpp"
#include "vega/log.hpp"

namespace vega::steps {
namespace {

namespace fs = std::filesystem;
using Kind = TrialChange::Kind;

/// So many failures before any result mean that the fault is not in the samples.
constexpr int kMostFailuresAtFirst = 25;
constexpr int kMostRejectionsInARow = 1000;
/// Above this a model's own work dwarfs that of preparing its batches, and a group would only take more
/// memory.
constexpr double kMostFlopsInGroup = 0.005;
constexpr auto kStragglerInterval = std::chrono::milliseconds(20);

Value with_round(Value event, const Round& round) {
  return round.name.empty() ? event : event.set("round", round.name).set("round_size", round.size);
}

Dropped::Cause cause_of(TrialStatus status) {
  if (status == TrialStatus::rejected) return Dropped::Cause::rejected;
  return status == TrialStatus::failed ? Dropped::Cause::failed : Dropped::Cause::cancelled;
}

}  // namespace

SearchRun::SearchRun(const StepContext& step, StepRun& run, const Search& search,
                     const StragglerParams& stragglers)
    : step_(step),
      run_(run),
      search_(search),
      plan_(search.algorithm().plan()),
      limit_(step.settings, run),
      rounds_(stragglers),
      watches_stragglers_(stragglers.quorum.has_value()),
      turns_(step, run,
             {.recipe = [&search](const TrialRecord& trial) { return search.recipe(trial.id, trial.sample); },
              .concurrency = step.settings.workers,
              .group_key = [this](const TrialRecord& trial) { return group_key(trial); }}) {
  tell_news();
  replaying_ = false;
}

bool SearchRun::run() {
  const bool in_time = take_turns();
  tell_news();
  for (const std::string& line : rounds_.unfilled()) log::info("{}: {}", step_.name, line);
  if (rejections_in_a_row_ >= kMostRejectionsInARow && best_ != nullptr)
    log::warn("{}: the search ends, since general.quota rejected {} candidates in a row", step_.name,
              rejections_in_a_row_);
  return in_time;
}

bool SearchRun::take_turns() {
  for (bool more_follow = true; !is_hopeless();) {
    if (turns_.queued() == 0 && turns_.free_slots() > 0) more_follow = ask();
    turns_.launch(more_follow);
    run_.journal.commit();
    delete_needless_checkpoints();
    if (turns_.idle() && !more_follow) return true;
    const Clock::time_point end = deadline();
    const Clock::time_point soon = turns_.idle() ? Clock::now() : Clock::now() + kStragglerInterval;
    turns_.wait(watches_stragglers_ || turns_.idle() ? std::min(end, soon) : end);
    tell_news();
    stop_laggards();
    for (const TrialId trial : rounds_.overdue(turns_))
      turns_.drop(trial, TrialStatus::cancelled, "it was overdue");
    tell_news();
    if (Clock::now() >= deadline()) {
      turns_.cancel_all("general.time_limit was reached");
      log::info("{}: its share of general.time_limit is used up", step_.name);
      return false;
    }
  }
  turns_.cancel_all("the first trials all failed");
  return true;
}

bool SearchRun::is_hopeless() const { return best_ == nullptr && failures_ >= kMostFailuresAtFirst; }

Clock::time_point SearchRun::deadline() const {
  return best_ == nullptr ? limit_.last() : limit_.for_search();
}

TimeLeft SearchRun::time_left() const {
  const double seconds = seconds_between(Clock::now(), deadline());
  return {.share = seconds / seconds_between(limit_.start(), deadline()),
          .epochs_for = [=, this](TrialId trial) { return seconds / seconds_per_epoch(record(trial)); }};
}

void SearchRun::stop_laggards() {
  for (const TrialId trial : std::exchange(reported_, {})) {
    if (record(trial).status == TrialStatus::running && search_.algorithm().should_stop(trial))
      turns_.drop(trial, TrialStatus::paused, "it fell behind");
  }
}

void SearchRun::delete_needless_checkpoints() {
  constexpr std::size_t kLeastInterval = 8;
  if (!step_.settings.clean_worker_dir || resting_.size() < next_sweep_) return;
  const std::optional<std::vector<TrialId>> prospects = search_.algorithm().prospects();
  std::vector<const TrialRecord*> trials;
  std::set<TrialId> needed;
  for (const TrialId id : resting_) {
    trials.push_back(&record(id));
    if (!prospects && record(id).status == TrialStatus::paused && record(id).epoch < plan_.max_epochs)
      needed.insert(id);
  }
  if (prospects) needed.insert(prospects->begin(), prospects->end());
  for (const TrialRecord* winner : winners(run_.state(), trials)) needed.insert(winner->id);
  for (const TrialRecord* trial : trials) {
    if (needed.contains(trial->id)) continue;
    discard_checkpoints(step_.task.trial(step_.name, trial->id), *trial);
    resting_.erase(trial->id);
  }
  next_sweep_ = resting_.size() + std::max(kLeastInterval, resting_.size() / 4);
}

void SearchRun::tell_news() {
  for (const auto& history = run_.state().history; told_ < history.size(); ++told_) {
    tell(history[told_]);
    const std::optional<std::string> ended = rounds_.follow(run_.state(), history[told_]);
    if (ended && !replaying_) log::info("{}: {}", step_.name, *ended);
  }
}

void SearchRun::tell(const TrialChange& change) {
  SearchAlgorithm& algorithm = search_.algorithm();
  const TrialRecord& trial = record(change.trial);
  const Round round{change.round, change.round_size};
  switch (change.kind) {
    case Kind::started:
      ++decisions_;
      ++trials_;
      epochs_ += (granted_[trial.id] = change.number) - trial.inherited;
      algorithm.tell(Started{trial.id, {trial.sample, change.number, trial.source, trial.parent, round}});
      break;
    case Kind::promoted:
      ++decisions_;
      epochs_ += change.number - std::exchange(granted_[trial.id], change.number);
      resting_.erase(trial.id);
      algorithm.tell(Promote{trial.id, change.number, round});
      break;
    case Kind::epoch:
      rejections_in_a_row_ = 0;
      if (auto rewards = run_.state().rewards(trial, trial.epochs[change.number]); !rewards.empty()) {
        note_best(trial, trial.epochs[change.number], rewards);
        algorithm.tell(Reported{trial.id, trial.epochs[change.number].epoch, std::move(rewards)});
        if (!replaying_) reported_.push_back(trial.id);
      }
      break;
    case Kind::paused:
      resting_.insert(trial.id);
      algorithm.tell(Paused{trial.id});
      break;
    case Kind::dropped:
      epochs_ -= trial.granted - trial.epoch;
      failures_ += trial.status == TrialStatus::failed ? 1 : 0;
      trials_ -= trial.status == TrialStatus::rejected ? 1 : 0;
      rejections_in_a_row_ += trial.status == TrialStatus::rejected ? 1 : 0;
      resting_.insert(trial.id);
      algorithm.tell(Dropped{trial.id, cause_of(trial.status)});
      break;
  }
}

void SearchRun::note_best(const TrialRecord& trial, const EpochRecord& epoch,
                          const std::vector<double>& rewards) {
  if (best_ != nullptr && rewards.front() <= best_reward_) return;
  limit_.expect_model_like(trial, turns_);
  best_ = &trial;
  best_reward_ = rewards.front();
  if (replaying_) return;
  log::debug("{}: best so far: trial {}, epoch {}: {}", step_.name, trial.id, epoch.epoch,
             describe_scores(run_.state(), trial, epoch));
}

bool SearchRun::ask() {
  const Rng stream = Rng(step_.settings.seed).derive(step_.name).derive("search");
  // Samples that are dropped at once take no slot; after a few, the caller gets to look at the clock.
  constexpr int kMostAtOnce = 64;
  for (int wanted = turns_.free_slots(), dropped = 0;
       turns_.queued() < wanted && dropped < kMostAtOnce && !is_hopeless();) {
    if (rejections_in_a_row_ >= kMostRejectionsInARow) return false;
    Rng rng = stream.derive(decisions_);
    const SearchAlgorithm& algorithm = search_.algorithm();
    const Next next =
        step_.settings.time_limit ? algorithm.ask_in_time(rng, time_left()) : algorithm.ask(rng);
    const auto* start = std::get_if<Start>(&next);
    const auto* promote = std::get_if<Promote>(&next);
    if (start != nullptr ? !take(*start) : promote == nullptr || !take(*promote)) {
      if (const auto* done = std::get_if<Done>(&next); done != nullptr && turns_.idle())
        log::info("{}: {}", step_.name, done->reason);
      if (std::holds_alternative<Wait>(next) && turns_.idle())
        throw std::logic_error("the search algorithm waits, but no trial is running");
      return false;
    }
    tell_news();
    const TrialRecord& trial = record(run_.state().history.back().trial);
    if (trial.status != TrialStatus::running) {
      ++dropped;
      continue;
    }
    turns_.enqueue(trial.id);
    if (!group_key(trial).empty())
      wanted = step_.settings.workers * std::min(plan_.lookahead, Turns::kLargestGroup);
  }
  return true;
}

bool SearchRun::affords(std::int64_t epochs) const {
  if (epochs < 1) throw std::logic_error("the search algorithm granted a trial no new epoch");
  return !plan_.total_epochs || epochs_ + epochs <= *plan_.total_epochs;
}

bool SearchRun::take(const Promote& promote) {
  const auto found = run_.state().trials.find(promote.trial);
  if (found == run_.state().trials.end() || found->second.status != TrialStatus::paused) {
    throw std::logic_error(
        fmt::format("the search algorithm promoted trial {}, which is not paused", promote.trial));
  }
  if (!affords(promote.epochs - found->second.epoch)) return false;
  Value event = run_.event("promote", {{"trial", promote.trial}, {"epochs", promote.epochs}});
  // A raised budget may have lengthened the trials, and a schedule must not run past its end.
  if (promote.epochs > found->second.horizon) event.set("horizon", plan_.max_epochs);
  run_.journal.stage(with_round(event, promote.round));
  return true;
}

bool SearchRun::take(const Start& start) {
  if ((plan_.trials && trials_ >= *plan_.trials) ||
      !affords(start.epochs - (start.parent ? record(*start.parent).epoch : 0)))
    return false;
  const TrialId id = std::ssize(run_.state().trials);
  Metrics costs;
  std::string invalid;
  try {
    costs = measure(id, start.sample);
  } catch (const InputError& error) {
    invalid = error.what();
  }
  Value event = run_.event("trial", {{"trial", id},
                                     {"sample", start.sample},
                                     {"source", start.source},
                                     {"epochs", start.epochs},
                                     {"horizon", plan_.max_epochs},
                                     {"costs", to_value(costs)}});
  if (start.parent) {
    inherit_checkpoint(id, record(*start.parent));
    event.set("parent", *start.parent);
  }
  run_.journal.stage(with_round(event, start.round));

  const Quota::Miss miss = search_.quota().check(costs);
  if (!invalid.empty()) {
    turns_.drop(id, search_.quota().rejects_invalid() ? TrialStatus::rejected : TrialStatus::failed, invalid);
  } else if (miss.distance > 0) {
    turns_.drop(id, TrialStatus::rejected, miss.text);
  }
  return true;
}

Metrics SearchRun::measure(TrialId trial, const Candidate& sample) {
  const Setup setup(step_.factory, search_.recipe(std::nullopt, sample));
  Metrics costs = setup.costs();
  const bool timed = search_.quota().bounds("latency") ||
                     std::ranges::count(search_.objectives(), "latency", &Objective::name) > 0;
  if (timed && !costs.empty() && search_.quota().check(costs).distance == 0) {
    costs["latency"] =
        run_.workers.call(turns_.request("Latency", trial, setup.recipe(), "worker")).as_double();
  }
  return costs;
}

void SearchRun::inherit_checkpoint(TrialId child, const TrialRecord& parent) {
  const fs::path folder = step_.task.trial(step_.name, child);
  fs::create_directories(folder);
  fs::copy_file(turns_.checkpoint(parent, parent.epochs.back()),
                folder / inherited_name(parent.epochs.back()), fs::copy_options::overwrite_existing);
}

const std::string& SearchRun::group_key(const TrialRecord& trial) {
  const auto [entry, fresh] = group_keys_.try_emplace(trial.id);
  const bool small = trial.costs.contains("flops") && trial.costs.at("flops") <= kMostFlopsInGroup;
  if (fresh && small && plan_.lookahead > 1 && !watches_stragglers_ && !step_.settings.job_timeout) {
    entry->second = Setup(step_.factory, turns_.recipe(trial)).trainer().traits().group_key;
  }
  return entry->second;
}

}  // namespace vega::steps
