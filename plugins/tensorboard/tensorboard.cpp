// The event files follow from the journal alone, so a resumed run can complete whatever a killed one left.

#include <fstream>
#include <unordered_set>

#include "plugins/tensorboard/records.hpp"
#include "vega/files.hpp"
#include "vega/observer.hpp"

namespace vega::tensorboard {
namespace {

namespace fs = std::filesystem;

/// How many results make a distribution where the algorithm has no rungs or generations.
constexpr int kResultsInGroup = 20;

/// One of TensorBoard's runs.
class EventFile {
 public:
  EventFile(const fs::path& folder, double time)
      : path_(folder / fmt::format("events.out.tfevents.{:.3f}.vega", time)),
        unwritten_(version_record(time)) {}

  [[nodiscard]] fs::path path() const { return path_; }
  void add(const std::string& record) { unwritten_ += record; }

  /// Only ever appends to a sound file, since a running TensorBoard reads on from where it was.
  void flush() {
    if (unwritten_.empty()) return;
    if (!std::exchange(opened_, true) && !fs::create_directories(path().parent_path()) && fs::exists(path_)) {
      const std::string present = read_file(path_);
      if (unwritten_.starts_with(present)) {
        unwritten_.erase(0, present.size());
      } else {
        fs::remove(path_);
      }
    }
    std::ofstream out(path_, std::ios::binary | std::ios::app);
    if (!(out << std::exchange(unwritten_, {}) << std::flush))
      throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
  }

 private:
  /// A `path` would take ten times the memory, for each trial.
  std::string path_;
  std::string unwritten_;
  bool opened_ = false;
};

Metrics prefixed(const std::string& prefix, const Value& numbers) {
  Metrics tagged;
  for (const auto& [name, number] : to_metrics(numbers)) tagged[prefix + name] = number;
  return tagged;
}

/// The files of a step: one for each trial, and one for the search as a whole.
class StepFiles {
 public:
  explicit StepFiles(fs::path folder) : folder_(std::move(folder)) {}

  void see(const Value& event, const StepState& step) {
    const std::string& kind = event["event"].as_string();
    const double time = event["time"].as_double();
    if (kind == "step" && step.searches && !search_) search_.emplace(folder_, time);
    if (kind == "step_end") end(step, time);
    if (!event.contains("trial")) return;

    const TrialRecord& trial = step.trials.at(event["trial"].as_int());
    if (kind == "trial" || kind == "promote") {
      const int size = event["round_size"].is_null() ? 0 : static_cast<int>(event["round_size"].as_int());
      rounds_[trial.id] =
          size > 1 ? std::pair(event["round"].as_string(), size) : std::pair("", kResultsInGroup);
    } else if (kind == "epoch") {
      add_epoch(trial, event);
    } else if (kind == "scores") {
      add_test_scores(trial, event);
    } else if (kind == "pause") {
      add_result(step, trial, time);
    } else if (kind == "drop" && trial.status == TrialStatus::failed) {
      file_of(trial).add(session_end_record(time, false));
    }
  }

  void flush() {
    if (!std::exchange(swept_, true)) sweep();
    if (search_) search_->flush();
    for (auto& [trial, file] : trials_) file.flush();
  }

 private:
  /// A trial gets its file with its first result, so that rejected ones have none.
  EventFile& file_of(const TrialRecord& trial) {
    if (const auto found = trials_.find(trial.id); found != trials_.end()) return found->second;
    EventFile& file =
        trials_.try_emplace(trial.id, folder_ / std::to_string(trial.id), trial.start_time).first->second;
    file.add(hyperparameters_record(trial.start_time, trial.sample));
    if (!trial.costs.empty())
      file.add(scalars_record(trial.start_time, 0, prefixed("cost/", to_value(trial.costs))));
    return file;
  }

  void add_epoch(const TrialRecord& trial, const Value& event) {
    Metrics scalars = prefixed("val/", event["metrics"]);
    scalars.merge(prefixed("train/", event["logs"]));
    scalars["train/seconds"] = event["seconds"].as_double();
    file_of(trial).add(scalars_record(event["time"].as_double(), trial.epoch, scalars));
  }

  void add_test_scores(const TrialRecord& trial, const Value& event) {
    constexpr std::string_view kTest = "test_";
    Metrics scalars;
    for (const auto& [name, score] : to_metrics(event["scores"])) {
      if (name.starts_with(kTest)) scalars["test/" + name.substr(kTest.size())] = score;
    }
    const int epoch = trial.epochs.empty() ? 0 : trial.epochs[trial.best].epoch;
    if (!scalars.empty()) file_of(trial).add(scalars_record(event["time"].as_double(), epoch, scalars));
  }

  void add_result(const StepState& step, const TrialRecord& trial, double time) {
    if (!search_ || trial.epochs.empty()) return;
    const std::vector<double> rewards = step.rewards(trial);
    if (rewards.empty()) return;
    const auto& [name, maximize] = step.objectives.front();
    const double sign = maximize ? 1 : -1;
    best_reward_ = std::max(best_reward_, rewards.front());
    search_->add(scalars_record(time, ++results_, {{"best/" + name, sign * best_reward_}}));
    const auto& [round, size] = rounds_.at(trial.id);
    std::vector<double>& group = groups_[round];
    group.push_back(sign * rewards.front());
    if (std::ssize(group) >= size) add_distribution(name, group, time);
  }

  void add_distribution(const std::string& objective, std::vector<double>& group, double time) {
    if (!group.empty()) search_->add(histogram_record(time, distributions_++, "rewards/" + objective, group));
    group.clear();
  }

  void end(const StepState& step, double time) {
    for (auto& [round, group] : groups_) add_distribution(step.objectives.front().name, group, time);
    for (auto& [id, file] : trials_) {
      if (step.trials.at(id).status != TrialStatus::failed) file.add(session_end_record(time, true));
    }
  }

  /// Removes the event files of a step's replaced results, and nothing that a user has put there.
  void sweep() const {
    std::unordered_set<std::string> current;
    if (search_) current.insert(search_->path());
    for (const auto& [trial, file] : trials_) current.insert(file.path());
    std::vector<fs::path> stale;
    std::error_code ignored;
    for (const fs::path& file : fs::recursive_directory_iterator(folder_, ignored)) {
      if (file.extension() == ".vega" && !current.contains(file)) stale.push_back(file);
    }
    for (const fs::path& file : stale) {
      fs::remove(file);
      // This fails unless the folder is empty now.
      fs::remove(file.parent_path(), ignored);
    }
  }

  fs::path folder_;
  bool swept_ = false;
  std::map<TrialId, EventFile> trials_;
  std::optional<EventFile> search_;
  /// The name and size of the group that each trial's next result joins, and the results gathered so far.
  std::map<TrialId, std::pair<std::string, int>> rounds_;
  std::map<std::string, std::vector<double>> groups_;
  double best_reward_ = -std::numeric_limits<double>::infinity();
  std::int64_t results_ = 0;
  std::int64_t distributions_ = 0;
};

class TensorBoard final : public Observer {
 public:
  void see(const Value& event, const TaskView& task) override {
    if (!event.contains("step")) return;
    const std::string& name = event["step"].as_string();
    if (event["event"] == Value("step_reset")) steps_.erase(name);
    if (!steps_.contains(name)) steps_.emplace(name, task.root / "tensorboard" / name);
    steps_.at(name).see(event, task.step(name));
  }

  void flush(const TaskView& /*task*/) override {
    for (auto& [name, files] : steps_) files.flush();
  }

 private:
  std::map<std::string, StepFiles> steps_;
};

}  // namespace
}  // namespace vega::tensorboard

VEGA_PLUGIN(registry) {
  registry.add<vega::Observer, vega::tensorboard::TensorBoard>(
      "TensorBoard", "Writes each trial's curves and hyperparameters to tensorboard/ in the task's folder.");
}
