#include <algorithm>
#include <cmath>

#include "pipesteps/jobs/jobs.hpp"
#include "pipesteps/support/checkpoints.hpp"
#include "pipesteps/support/setup.hpp"
#include "vega/files.hpp"
#include "vega/job.hpp"
#include "vega/log.hpp"
#include "vega/model.hpp"
#include "vega/worker_pool.hpp"

namespace vega::steps {
namespace {

namespace fs = std::filesystem;

/// One trial on a worker.
class Member {
 public:
  Member(const Value& job, const Value& given, const JobContext& context)
      : setup_(context.factory, Recipe::from_value(given["recipe"]), job["cache"].as_string()),
        writes_(context.resources.ranks->rank() == 0) {
    const Rng step_rng = Rng(setup_.recipe().seed).derive(job["step"].as_string());
    Trial trial{.id = given["trial"].as_int(),
                .step_rng = step_rng.derive("batches"),
                .trial_rng = step_rng.derive("trial").derive(given["trial"].as_int()),
                .hyperparameters = given["sample"],
                .folder = given["folder"].as_string(),
                .horizon = static_cast<int>(given["horizon"].as_int())};
    fs::create_directories(trial.folder);
    choose_checkpoint(trial, given, context);
    if (trial.checkpoint.empty()) trial.weights = setup_.starting_weights();
    if (job["target"].as_int() == 0 && setup_.context().graph != nullptr) {
      trial.weights.merge(initial_weights(*setup_.context().graph, trial.trial_rng));
      untrained_ = trial.weights;
    }
    id_ = trial.id;
    epoch_ = trial.epoch;
    folder_ = trial.folder;
    training_ = setup_.trainer().open(std::move(trial), context.resources);
  }

  [[nodiscard]] TrialId id() const { return id_; }
  [[nodiscard]] int epoch() const { return epoch_; }
  [[nodiscard]] const Trainer& trainer() const { return setup_.trainer(); }
  [[nodiscard]] Training& training() const { return *training_; }

  /// What a training of no epochs yields.
  EpochResult validate() {
    EpochResult result{0, training_->validate(), untrained_.empty() ? "" : "untrained.safetensors"};
    if (writes_ && !untrained_.empty()) write_safetensors(folder_ / result.checkpoint, {untrained_, {}});
    return result;
  }

  /// The fields of the journal's event.
  Value accept(const EpochResult& result, int target) {
    if (target > 0 && (result.epoch <= epoch_ || result.epoch > target)) {
      throw std::logic_error(fmt::format("the trainer went from epoch {} to {}, with {} as its target",
                                         epoch_, result.epoch, target));
    }
    for (const auto& [name, score] : result.metrics) {
      if (!std::isfinite(score))
        throw std::runtime_error(
            fmt::format("training diverged: {} is {} after epoch {}", name, score, result.epoch));
    }
    epoch_ = result.epoch;
    Value fields = Value::Map{{"trial", id_}, {"epoch", epoch_}, {"metrics", to_value(result.metrics)}};
    if (!result.logs.empty()) fields.set("logs", to_value(result.logs));
    if (!writes_) return fields;
    log::info("trial {} epoch {}: {}", id_, epoch_, fields["metrics"]);
    if (result.checkpoint.empty()) return fields;
    return fields.set("checkpoint", result.checkpoint)
        .set("checksum", file_checksum(folder_ / result.checkpoint));
  }

 private:
  /// The newest that is intact. From an older one, or from none, the same epochs come about again.
  static void choose_checkpoint(Trial& trial, const Value& given, const JobContext& context) {
    for (const Value& listed : given["checkpoints"].as_list()) {
      const fs::path file = trial.folder / listed["file"].as_string();
      if (is_intact(file, listed["checksum"].as_string())) {
        trial.checkpoint = file;
        trial.epoch = static_cast<int>(listed["epoch"].as_int());
        return;
      }
      if (!fs::exists(file)) continue;
      context.report(Value::List{Value::Map{
          {"trial", trial.id},
          {"warning", fmt::format("{} is damaged; falling back to an earlier state", file.string())}}});
    }
    if (given["inherited"].as_int() > 0) throw std::runtime_error("the checkpoint that it took over is lost");
  }

  Setup setup_;
  bool writes_;
  TrialId id_ = 0;
  int epoch_ = 0;
  fs::path folder_;
  Weights untrained_;
  std::unique_ptr<Training> training_;
};

/// Trains a group of trials up to a target epoch, and reports after each epoch.
class TrainJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    const auto target = static_cast<int>(input["target"].as_int());
    const Value::List& given = input["members"].as_list();
    Clock::time_point start = Clock::now();
    std::vector<std::unique_ptr<Member>> group;
    group.reserve(given.size());
    for (const Value& member : given) group.push_back(open(input, member, context));

    while (!group.empty()) {
      Value::List results = advance(group, target, given.size() > 1);
      const double seconds = seconds_between(std::exchange(start, Clock::now()), Clock::now()) /
                             static_cast<double>(results.size());
      for (Value& result : results) result.set("seconds", std::round(seconds * 1e6) / 1e6);
      context.report(results);
      if (given.size() == 1 && context.resources.ranks->size() == 1 && group.front()->epoch() >= target &&
          target > 0) {
        paused_ = std::move(group.front());
        paused_as_ = identity(given.front(), target, context);
      }
      std::erase_if(group, [&](const auto& member) { return !member || member->epoch() >= target; });
    }
    return {};
  }

 private:
  static Value identity(const Value& member, std::int64_t epoch, const JobContext& context) {
    return Value::List{member["folder"], member["horizon"], epoch, context.resources.threads};
  }

  std::unique_ptr<Member> open(const Value& input, const Value& member, const JobContext& context) {
    std::unique_ptr<Member> paused = std::move(paused_);
    const bool goes_on = paused && paused->epoch() < input["target"].as_int();
    if (goes_on && paused_as_ == identity(member, member["epoch"].as_int(), context)) return paused;
    paused.reset();
    log::info("trial {} up to epoch {}: rank {} of {}, {} threads, {}", member["trial"], input["target"],
              context.resources.ranks->rank(), context.resources.ranks->size(), context.resources.threads,
              context.resources.device);
    return std::make_unique<Member>(input, member, context);
  }

  /// Advances those that are furthest behind. In a group, one that fails is taken out, and the others go on.
  static Value::List advance(std::vector<std::unique_ptr<Member>>& group, int target, bool shared) {
    if (!shared) {
      Member& member = *group.front();
      return {member.accept(target == 0 ? member.validate() : member.training().advance(target), target)};
    }
    const int epoch = (*std::ranges::min_element(group, {}, &Member::epoch))->epoch();
    std::vector<std::unique_ptr<Member>*> level;
    std::vector<Training*> trainings;
    for (std::unique_ptr<Member>& member : group) {
      if (member->epoch() != epoch) continue;
      level.push_back(&member);
      trainings.push_back(&member->training());
    }
    Value::List results(level.size());
    const auto fail = [&](std::size_t index, const std::exception& error) {
      if (is_fault_of_machine(error)) throw dynamic_cast<const std::system_error&>(error);
      log::warn("trial {} failed: {}", (*level[index])->id(), error.what());
      results[index] = Value::Map{{"trial", (*level[index])->id()}, {"error", error.what()}};
    };
    (*level.front())
        ->trainer()
        .advance_together(trainings, target,
                          [&](std::size_t index, const EpochResult* result, const std::exception* error) {
                            try {
                              if (result != nullptr)
                                results[index] = (*level[index])->accept(*result, target);
                            } catch (const std::exception& refused) {
                              fail(index, refused);
                            }
                            if (error != nullptr) fail(index, *error);
                          });
    for (std::size_t index = 0; index < level.size(); ++index) {
      if (results[index].contains("error")) level[index]->reset();
    }
    return results;
  }

  /// The last trial stays open, in case it is promoted at once.
  std::unique_ptr<Member> paused_;
  Value paused_as_;
};

}  // namespace

void register_train_job(Registry& registry) {
  registry.add<Job, TrainJob>("Train", "Trains trials for their turn.");
}

}  // namespace vega::steps
