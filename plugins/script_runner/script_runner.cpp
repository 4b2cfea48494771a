// The trainer that runs a user's program. docs/search.md describes what the two tell each other.

#include <fmt/ranges.h>

#include <cstring>

#include "plugins/script_runner/checkpoint_folder.hpp"
#include "plugins/script_runner/gpu_lease.hpp"
#include "plugins/script_runner/program.hpp"
#include "vega/class_factory.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"
#include "vega/process.hpp"
#include "vega/trainer.hpp"

namespace vega::script {
namespace {

namespace fs = std::filesystem;

constexpr int kTrialFormat = 1;

struct ScriptParams {
  fs::path script;
  Value params;
  bool flags = false;
  bool can_pause = true;
  int epochs = 1;
  std::string python_command = "python3";

  void describe(Schema& s) {
    s.field("script", script, "A .py file, or any executable.").required().existing();
    s.field("params", params, "Passed to it as --name=value.");
    s.field("flags", flags, "Pass each hyperparameter as --key=value too.");
    s.field("can_pause", can_pause,
            "If false, it is started once for all its epochs, and is ended early if it falls behind.");
    s.field("epochs", epochs, "The length of a training.").at_least(1);
    s.field("python_command", python_command, "Runs a .py file. Default: general.python_command.");
  }

  [[nodiscard]] bool is_python() const { return script.extension() == ".py"; }
  [[nodiscard]] std::string flag(std::string_view name, const Value& value) const {
    if (is_python() && value.is_bool())
      return fmt::format("--{}={}", name, value.as_bool() ? "True" : "False");
    return fmt::format("--{}={}", name, value);
  }
};

struct Report {
  std::optional<std::int64_t> epoch;
  Metrics metrics;
};

/// A line that is no JSON object is only output.
std::optional<Report> read_report(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
  const std::size_t first_key = line.find_first_not_of(" \t", 1);
  if (!line.starts_with('{') || !line.ends_with('}') || line[first_key] != '"') return {};
  Report report;
  try {
    const Value fields = parse_json(line);
    for (const auto& [name, value] : fields.as_map()) {
      if (name == "epoch") {
        report.epoch = value.as_int();
      } else if (value.is_number()) {
        report.metrics[name] = value.as_double();
      }
    }
  } catch (const InputError&) {
    throw std::runtime_error(fmt::format(
        "the script reported {:.200}, which is not JSON with finite scores and a whole epoch", line));
  }
  return report.metrics.empty() ? std::nullopt : std::optional(report);
}

class ScriptTraining final : public Training {
 public:
  ScriptTraining(const ScriptParams& params, std::vector<std::string> command, Trial trial, int threads)
      : params_(params), command_(std::move(command)), trial_(std::move(trial)), threads_(threads) {}

  EpochResult advance(int target) override {
    if (!program_) launch(target);
    while (const std::optional<std::string> line = program_->read_line()) {
      std::optional<Report> report = read_report(*line);
      if (!report) continue;
      const std::int64_t epoch = report->epoch.value_or(target);
      if (epoch > target) {
        log::warn(
            "the script ran past epoch {} and was ended; if it cannot pause, set trainer.can_pause: false",
            target);
        return end_turn(target);
      }
      if (epoch <= trial_.epoch) continue;
      report->metrics.merge(scores_);
      scores_ = std::move(report->metrics);
      // The last epoch counts only once the script has saved its state and exited.
      if (epoch < target) return {trial_.epoch = static_cast<int>(epoch), scores_};
    }
    if (const int status = program_->wait(); status != 0) throw std::runtime_error(describe_exit(status));
    return end_turn(target);
  }

 private:
  static std::string describe_exit(int status) {
    const int signal = status - 128;
    if (signal > 0 && signal < 32)
      return fmt::format("the script was ended by signal {} ({})", signal, ::strsignal(signal));
    return fmt::format("the script exited with status {}", status);
  }

  [[nodiscard]] fs::path checkpoint_folder() const { return trial_.folder / "checkpoint"; }

  [[nodiscard]] std::map<std::string, std::string> variables(int target) const {
    const std::string_view modules = environment("PYTHONPATH");
    const std::string ours = core_library_folder() / "vega" / "python";
    std::map<std::string, std::string> all = {
        {"VEGA_TRIAL", trial_.folder / "trial.json"},
        {"VEGA_CHECKPOINT_DIR", checkpoint_folder()},
        {"VEGA_START_EPOCH", std::to_string(trial_.epoch)},
        {"VEGA_TARGET_EPOCH", std::to_string(target)},
        {"PYTHONPATH", modules.empty() ? ours : fmt::format("{}:{}", modules, ours)},
        {"PYTHONUNBUFFERED", "1"}};
    if (std::getenv("OMP_NUM_THREADS") == nullptr) all["OMP_NUM_THREADS"] = std::to_string(threads_);
    if (gpu_->device()) all["CUDA_VISIBLE_DEVICES"] = *gpu_->device();
    return all;
  }

  void launch(int target) {
    restore_folder(checkpoint_folder(), trial_.checkpoint);
    const Value task = Value::Map{{"format", kTrialFormat},
                                  {"trial", trial_.id},
                                  {"hyperparameters", trial_.hyperparameters.as_map()},
                                  {"checkpoint_dir", checkpoint_folder().string()},
                                  {"start_epoch", trial_.epoch},
                                  {"target_epoch", target},
                                  {"max_epochs", trial_.horizon},
                                  {"seed", Rng(trial_.trial_rng).below(1LL << 31)}};
    write_file(trial_.folder / "trial.json", to_json(task, 2) + "\n");
    gpu_.emplace(trial_.folder.parent_path());
    scores_.clear();
    log::info("running {}", fmt::join(command_, " "));
    program_.emplace(command_, trial_.folder, variables(target));
  }

  /// A script that ends before its target has stopped by a rule of its own, and its last scores stand.
  EpochResult end_turn(int target) {
    program_.reset();
    gpu_.reset();
    if (scores_.empty()) {
      throw std::runtime_error(fmt::format(
          R"(the script reported nothing; it must print lines like {{"epoch": {}, "accuracy": 0.9}})",
          target));
    }
    EpochResult result{trial_.epoch = target, scores_};
    if (!params_.can_pause) return result;
    result.checkpoint = fmt::format("checkpoint_{}.safetensors", target);
    pack_folder(checkpoint_folder(), trial_.checkpoint = trial_.folder / result.checkpoint);
    return result;
  }

  const ScriptParams& params_;
  std::vector<std::string> command_;
  Trial trial_;
  int threads_;
  std::optional<GpuLease> gpu_;
  std::optional<Program> program_;
  /// The latest of each that this run of the script has reported.
  Metrics scores_;
};

class ScriptRunner final : public Trainer {
 public:
  using Params = ScriptParams;

  ScriptRunner(Params params, const Context& context) : params_(std::move(params)) {
    if (context.data != nullptr)
      throw ParameterError("", "a script brings its own data and model; leave out the step's dataset");
    const std::string script = fs::absolute(params_.script);
    const std::optional<fs::path> program =
        find_program(params_.is_python() ? params_.python_command : script);
    if (!program && params_.is_python()) {
      throw ParameterError("python_command", "cannot find the program '{}'; set general.python_command",
                           params_.python_command);
    }
    if (!program) throw ParameterError("script", "{} is neither a .py file nor executable", script);
    command_ = {*program};
    if (params_.is_python()) command_.push_back(script);
    for (const auto& [name, value] : params_.params.as_map()) command_.push_back(params_.flag(name, value));
  }

  [[nodiscard]] TrainerTraits traits() const override {
    return {.epochs = params_.epochs, .can_pause = params_.can_pause};
  }

  [[nodiscard]] std::unique_ptr<Training> open(Trial trial, const Resources& resources) const override {
    if (resources.ranks->size() > 1)
      throw InputError("ScriptRunner runs a script once, and not on several ranks");
    std::vector<std::string> command = command_;
    for (const auto& [key, value] : trial.hyperparameters.as_map()) {
      if (params_.flags && !key.starts_with("trainer.params.")) command.push_back(params_.flag(key, value));
    }
    trial.folder = fs::absolute(trial.folder);
    return std::make_unique<ScriptTraining>(params_, std::move(command), std::move(trial), resources.threads);
  }

 private:
  Params params_;
  std::vector<std::string> command_;
};

}  // namespace
}  // namespace vega::script

VEGA_PLUGIN(registry) {
  registry.add<vega::Trainer, vega::script::ScriptRunner>(
      "ScriptRunner", "Runs a program of your own for each trial, and reads its scores as JSON lines.");
}
